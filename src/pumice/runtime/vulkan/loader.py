"""Finds the Vulkan loader, makes the one instance, and turns failed calls into errors."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from pumice.errors import Error, UnsupportedError
from pumice.float_mode import in_default_float_mode
from pumice.runtime.vulkan import api, lavapipe_threads

VERSION_1_3 = (1 << 22) | (3 << 12)  # the major version starts at bit 22, and the minor at bit 12
_LIBRARY = {"darwin": "libvulkan.1.dylib", "win32": "vulkan-1.dll"}.get(sys.platform, "libvulkan.so.1")
# Without this, the loader hides a driver that is layered on another API, as MoltenVK is on Metal.
_PORTABILITY = "VK_KHR_portability_enumeration"
_MESSENGER = ctypes.CFUNCTYPE(
    ctypes.c_uint32,
    ctypes.c_uint32,
    ctypes.c_uint32,
    ctypes.POINTER(api.VkDebugUtilsMessengerCallbackDataEXT),
    ctypes.c_void_p,
)

# What the validation layers have reported, when PUMICE_VULKAN_VALIDATION is set.
validation_messages: list[str] = []


INSTALL = "install your GPU's Vulkan driver, or Mesa's lavapipe, or use the cpu device"
_LOST = (
    ". The GPU was reset, and its arrays are gone. A kernel may have run too long, or made a stray access: try it "
    "on the cpu device with check=True. Open a new Device to go on"
)


class VulkanError(Error):
    """A call to the driver failed."""


def items(kind: Any, *values: Any) -> Any:
    """Return a C array of the values."""
    return (kind * len(values))(*values)


def names(*texts: str) -> Any:
    return items(ctypes.c_char_p, *(text.encode() for text in texts))


def chain(head: api.Struct, *rest: api.Struct) -> None:
    """Link structures through `pNext`. The caller keeps them alive."""
    for earlier, later in zip((head, *rest), rest, strict=False):
        earlier.pNext = ctypes.addressof(later)


def create(function: Callable[..., Any], *args: Any) -> int:
    """Call a function whose last parameters are an allocator and the new handle."""
    handle = function.argtypes[-1]._type_()  # type: ignore[attr-defined]
    function(*args, None, handle)
    return int(handle.value)


def enumerate_all(function: Callable[..., Any], *args: Any) -> list[Any]:
    """Call a function whose last parameters are a count and an array."""
    count = ctypes.c_uint32()
    kind = function.argtypes[-1]._type_  # type: ignore[attr-defined]
    function(*args, count, None)
    found = items(kind, *(kind() for _ in range(count.value)))
    function(*args, count, found)
    return list(found[: count.value])


class Commands:
    """An instance's commands, each looked up on first use."""

    def __init__(self, library: ctypes.CDLL, instance: int | None) -> None:
        self._library = library
        self.instance = instance
        os.register_at_fork(after_in_child=vars(self).clear)

    def __getattr__(self, name: str) -> Any:
        if not vars(self):  # this is a forked process, which lacks the driver's threads, so any call could hang
            if name.startswith(("vkDestroy", "vkFree")):
                return lambda *_: None
            raise UnsupportedError("Vulkan does not survive a fork: open it only in the workers, or spawn them")

        def check(result: int, *_: object) -> int:
            if result < 0:
                code = api.ERRORS.get(result, result)
                advice = _LOST if code == "VK_ERROR_DEVICE_LOST" else ""
                raise VulkanError(f"{name} failed with {code}{advice}")
            return result

        lookup = self._library.vkGetInstanceProcAddr
        lookup.restype = ctypes.c_void_p
        lookup.argtypes = [ctypes.c_void_p, ctypes.c_char_p]
        result_type, *parameter_types = api.COMMANDS[name]
        function = ctypes.CFUNCTYPE(result_type, *parameter_types)(lookup(self.instance, name.encode()))
        if result_type is ctypes.c_int32:  # a VkResult
            function.errcheck = check  # type: ignore[assignment]
        setattr(self, name, function)
        return function


def _record_message(severity: int, kinds: int, data: Any, user: int) -> int:
    validation_messages.append(data.contents.pMessage.decode(errors="replace"))
    print(f"vulkan validation: {validation_messages[-1]}", file=sys.stderr)
    return 0


@cache
def _callback() -> Any:
    """libffi keeps a callback on a page that is both writable and executable, so this is made only for validation."""
    return _MESSENGER(_record_message)


@cache
def instance() -> Commands:
    return new_instance()


@in_default_float_mode
def new_instance() -> Commands:
    try:
        library = ctypes.CDLL(_LIBRARY)
    except OSError:
        raise UnsupportedError(f"Vulkan is not installed: {_LIBRARY} was not found; {INSTALL}") from None
    loader = Commands(library, None)
    validating = bool(os.environ.get("PUMICE_VULKAN_VALIDATION"))
    layers = ["VK_LAYER_KHRONOS_validation"] if validating else []
    extensions = ["VK_EXT_debug_utils"] if validating else []
    offered = enumerate_all(loader.vkEnumerateInstanceExtensionProperties, None)
    lists_portable = any(extension.extensionName.decode() == _PORTABILITY for extension in offered)
    if lists_portable:
        extensions.append(_PORTABILITY)
    info = api.VkInstanceCreateInfo(
        flags=api.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if lists_portable else 0,
        pApplicationInfo=items(
            api.VkApplicationInfo, api.VkApplicationInfo(pEngineName=b"Pumice", apiVersion=VERSION_1_3)
        ),
        enabledLayerCount=len(layers),
        ppEnabledLayerNames=names(*layers),
        enabledExtensionCount=len(extensions),
        ppEnabledExtensionNames=names(*extensions),
    )
    try:
        with lavapipe_threads.asked_for():
            vk = Commands(library, create(loader.vkCreateInstance, info))
    except VulkanError as error:
        missing = "driver or validation layer" if validating else "driver"
        raise UnsupportedError(f"no Vulkan {missing} is installed ({error}); {INSTALL}") from None
    if validating:
        messenger = api.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=api.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | api.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=api.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
            pfnUserCallback=ctypes.cast(_callback(), ctypes.c_void_p),
        )
        create(vk.vkCreateDebugUtilsMessengerEXT, vk.instance, messenger)
    return vk
