"""Peer access: one GPU's kernels using another's memory. Copies between GPUs never need it."""

from __future__ import annotations

import threading
from collections import defaultdict
from functools import partial

from pumice.cuda import abi
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context, Gpu
from pumice.cuda.status import Status, require
from pumice.cuda.work import wait_for_context

# For a GPU and its peer, the pairs of contexts for whose sake the first has access to the second.
_REASONS: defaultdict[tuple[Gpu, Gpu], set[object]] = defaultdict(set)
_LOCK = threading.RLock()
# Each of these holds wherever there is access. The other attributes are zero.
_TRUE_WITH_ACCESS = (
    abi.CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED,
    abi.CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
    abi.CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED,
)


def can_access(gpu: Gpu, peer: Gpu) -> bool:
    """A GPU is not its own peer."""
    return gpu is not peer and gpu.device.backend.can_access_peer(peer.device.backend)


def _set_access(gpu: Gpu, peer: Gpu, reason: object, is_granted: bool) -> None:
    """A back end has access to all of a peer's memory or to none, so it keeps that until no reason is left."""
    with _LOCK:
        reasons = _REASONS[gpu, peer]
        updated = reasons | {reason} if is_granted else reasons - {reason}
        if bool(updated) != bool(reasons):
            gpu.device.backend.set_peer_access(peer.device.backend, is_granted)
        _REASONS[gpu, peer] = updated


@export("cuDeviceCanAccessPeer cudaDeviceCanAccessPeer", ">i i i", always=True)
def can_access_peer(device: int, peer: int) -> bool:
    return can_access(SESSION.gpu_at(device), SESSION.gpu_at(peer))


@export("cuDeviceGetP2PAttribute cudaDeviceGetP2PAttribute", ">i i i i", always=True)
def link_attribute(which: int, device: int, peer: int) -> bool:
    has_access = can_access_peer(device, peer)
    require(device != peer, Status.INVALID_DEVICE)
    require_member(which, abi.CUdevice_P2PAttribute)
    return has_access and which in _TRUE_WITH_ACCESS


def _connect(context: Context, peer: Context) -> None:
    require(can_access(context.gpu, peer.gpu), Status.PEER_ACCESS_UNSUPPORTED)
    link = context, peer
    with _LOCK:
        require(peer not in context.peers, Status.PEER_ACCESS_ALREADY_ENABLED)
        _set_access(context.gpu, peer.gpu, link, True)
        context.peers.add(peer)
        for end in link:
            end.at_end[link] = partial(_disconnect, context, peer)


def _disconnect(context: Context, peer: Context) -> None:
    """The kernels that have been launched keep their access."""
    link = context, peer
    require(peer in context.peers, Status.PEER_ACCESS_NOT_ENABLED)
    wait_for_context(context)
    with _LOCK:
        context.peers.discard(peer)
        _set_access(context.gpu, peer.gpu, link, False)
        for end in link:
            end.at_end.pop(link, None)


@export("cuCtxEnablePeerAccess", "p 0")
def enable(handle: int) -> None:
    peer = SESSION.get(handle, Context, Status.INVALID_CONTEXT)
    context = SESSION.bound_context()
    require(peer is not context, Status.INVALID_CONTEXT)
    _connect(context, peer)


@export("cuCtxDisablePeerAccess", "p")
def disable(handle: int) -> None:
    _disconnect(SESSION.bound_context(), SESSION.get(handle, Context, Status.INVALID_CONTEXT))


@export("cudaDeviceEnablePeerAccess", "i 0")
def enable_device(device: int) -> None:
    peer = SESSION.gpu_at(device)
    require(can_access(SESSION.current.gpu, peer), Status.INVALID_DEVICE)
    _connect(SESSION.current, peer.primary)
    peer.primary.is_held_by_runtime = True


@export("cudaDeviceDisablePeerAccess", "i")
def disable_device(device: int) -> None:
    _disconnect(SESSION.current, SESSION.gpu_at(device).primary)
