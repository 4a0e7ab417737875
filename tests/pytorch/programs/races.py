"""Mistakes with streams. The argument is "faulty" or "cured". Each report follows the name of its own case."""

import sys

import torch

IS_CURED = sys.argv[1] == "cured"
MAIN = torch.cuda.current_stream()
SIDE = torch.cuda.Stream()


def missing_wait():
    x = torch.ones(100, device="cuda") + 1
    if IS_CURED:
        SIDE.wait_stream(MAIN)
    with torch.cuda.stream(SIDE):
        x.sum()


def missing_record_stream():
    x = torch.ones(1000, device="cuda")
    SIDE.wait_stream(MAIN)
    with torch.cuda.stream(SIDE):
        x.sum()
    if IS_CURED:
        x.record_stream(SIDE)
    del x
    torch.zeros(1000, device="cuda")


def result_read_too_early():
    result = torch.ones(1024, device="cuda").to("cpu", non_blocking=True)
    if IS_CURED:
        MAIN.synchronize()
    result[0].item()


def overlapping_columns():
    x = torch.zeros(8, 8, device="cuda")
    SIDE.wait_stream(MAIN)
    x[:, :4].add_(1)
    with torch.cuda.stream(SIDE):
        x[:, 4 if IS_CURED else 3 :].mul_(2)


def round_trip():
    """This is correct, though the host's memory is in use by two copies at once."""
    pinned = torch.ones(1024, device="cuda").to("cpu", non_blocking=True)
    assert pinned.to("cuda", non_blocking=True).sum().item() == 1024


round_trip()
for case in (missing_wait, missing_record_stream, result_read_too_early, overlapping_columns):
    print("case:", case.__name__, file=sys.stderr, flush=True)
    case()
    torch.cuda.synchronize()
