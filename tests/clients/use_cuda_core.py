import numpy as np
import pytest
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

TEXT = "template <class T> __global__ void ramp(T* out, T step) { out[threadIdx.x] = threadIdx.x * step; }"

device = Device()
device.set_current()
stream, options = device.create_stream(), ProgramOptions(arch=f"sm_{device.arch}")
kernel = Program(TEXT, "c++", options).compile("cubin", name_expressions=["ramp<float>"]).get_kernel("ramp<float>")
on_device, on_host = device.allocate(256, stream=stream), LegacyPinnedMemoryResource().allocate(256)
launch(stream, LaunchConfig(grid=1, block=64), kernel, on_device, np.float32(0.5))
on_device.copy_to(on_host, stream=stream)
stream.sync()
np.testing.assert_array_equal(np.from_dlpack(on_host).view(np.float32), np.arange(64) / 2)

# The stream's destructor calls the driver while the exception is pending.
with pytest.raises(ZeroDivisionError):
    print(device.create_stream(), 1 / 0)
