import subprocess

HEADER = ".version 8.8\n.target sm_80\n.address_size 64\n"


def ptx_kernel(device, text, name=None):
    module = device.load(HEADER + text, language="ptx")
    return module.kernel(name or module.kernel_names[0])


def cuda_kernel(device, text, name=None, **options):
    module = device.load(text, language="cuda", **options)
    return module.kernel(name or module.kernel_names[0])


def assert_valid_spirv(spirv):
    command = ["spirv-val", "--target-env", "vulkan1.3", "-"]
    done = subprocess.run(command, input=spirv, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
