"""Draws or computes with the `vulkan` package, which shares nothing with Pumice's runtime. Images are RGBA floats."""

import numpy as np
import vulkan as vk

FORMAT, GENERAL = vk.VK_FORMAT_R32G32B32A32_SFLOAT, vk.VK_IMAGE_LAYOUT_GENERAL
STAGES = {"vertex": vk.VK_SHADER_STAGE_VERTEX_BIT, "fragment": vk.VK_SHADER_STAGE_FRAGMENT_BIT}
ALLOCATE_ADDRESSABLE, USAGE_ADDRESSABLE = 0x2, 0x20000  # the package lacks these two
BOTH = vk.VK_SHADER_STAGE_ALL
DESCRIPTORS = {
    kind: getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind.upper()}")
    for kind in "sampled_image sampler combined_image_sampler storage_image uniform_buffer storage_buffer".split()
}
COLOR = vk.VkImageSubresourceRange(vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1)


def entries_of(shaders):
    return [entry | {"spirv": shader.spirv} for shader in shaders for entry in shader.reflection["entry_points"]]


class Canvas:
    """For lavapipe, whose one type of memory the host can map. The validation layers print what they find."""

    def __init__(self, linear=False):
        self.linear, self.memory = int(linear), {}
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        info = vk.VkInstanceCreateInfo(
            pApplicationInfo=application, ppEnabledLayerNames=["VK_LAYER_KHRONOS_validation"]
        )
        self.instance = vk.vkCreateInstance(info, None)
        newer = vk.VkPhysicalDeviceVulkan13Features(
            dynamicRendering=1, shaderDemoteToHelperInvocation=1, shaderTerminateInvocation=1, maintenance4=1
        )
        features = vk.VkPhysicalDeviceVulkan12Features(
            pNext=newer,
            bufferDeviceAddress=1,
            vulkanMemoryModel=1,
            vulkanMemoryModelDeviceScope=1,
            shaderInt8=1,
            scalarBlockLayout=1,
        )
        basic = vk.VkPhysicalDeviceFeatures(
            shaderInt64=1, shaderInt16=1, shaderFloat64=1, sampleRateShading=1, shaderImageGatherExtended=1
        )
        queues = [vk.VkDeviceQueueCreateInfo(pQueuePriorities=[1.0])]
        info = vk.VkDeviceCreateInfo(pNext=features, pQueueCreateInfos=queues, pEnabledFeatures=basic)
        self.device = vk.vkCreateDevice(vk.vkEnumeratePhysicalDevices(self.instance)[0], info, None)

    def make(self, kind, **fields):
        return getattr(vk, f"vkCreate{kind}")(self.device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)

    def back(self, kind, thing):
        size = getattr(vk, f"vkGet{kind}MemoryRequirements")(self.device, thing).size
        flags = vk.VkMemoryAllocateFlagsInfo(flags=ALLOCATE_ADDRESSABLE)
        memory = vk.vkAllocateMemory(self.device, vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=size), None)
        getattr(vk, f"vkBind{kind}Memory")(self.device, thing, memory, 0)
        return np.frombuffer(vk.vkMapMemory(self.device, memory, 0, size, 0), np.float32)

    def buffer(self, data, name=None):
        usage = vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | USAGE_ADDRESSABLE
        usage |= vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
        buffer = self.make("Buffer", size=4 * np.size(data), usage=usage)
        self.memory[name] = self.back("Buffer", buffer)[: np.size(data)]
        self.memory[name][:] = np.ravel(data)
        return buffer

    def image(self, commands, data):
        """Its view, and its pixels."""
        height, width, _ = data.shape
        image = self.make(
            "Image", imageType=vk.VK_IMAGE_TYPE_2D, format=FORMAT, extent=vk.VkExtent3D(width, height, 1), mipLevels=1,
            arrayLayers=1, samples=1, tiling=vk.VK_IMAGE_TILING_LINEAR, initialLayout=vk.VK_IMAGE_LAYOUT_PREINITIALIZED,
            usage=vk.VK_IMAGE_USAGE_SAMPLED_BIT | vk.VK_IMAGE_USAGE_STORAGE_BIT | vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        )  # fmt: skip
        memory = self.back("Image", image)
        pitch = vk.vkGetImageSubresourceLayout(self.device, image, vk.VkImageSubresource(1, 0, 0)).rowPitch // 4
        pixels = memory[: height * pitch].reshape(height, -1, 4)[:, :width]
        pixels[...] = data
        change = vk.VkImageMemoryBarrier(
            oldLayout=vk.VK_IMAGE_LAYOUT_PREINITIALIZED, newLayout=GENERAL, image=image, subresourceRange=COLOR
        )
        everything = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        vk.vkCmdPipelineBarrier(commands, everything, everything, 0, 0, None, 0, None, 1, [change])
        view = self.make(
            "ImageView", image=image, viewType=vk.VK_IMAGE_VIEW_TYPE_2D, format=FORMAT, subresourceRange=COLOR
        )
        return view, pixels

    def module(self, spirv):
        return self.make("ShaderModule", codeSize=len(spirv), pCode=spirv)

    def pipeline(self, entries, layout, size):
        stages = [
            vk.VkPipelineShaderStageCreateInfo(
                stage=STAGES[e["stage"]], module=self.module(e["spirv"]), pName=e["name"]
            )
            for e in entries
        ]
        slots = [slot for slot in entries[0]["inputs"] if "location" in slot]
        # The formats of one to four floats are three apart.
        attributes = [
            vk.VkVertexInputAttributeDescription(s["location"], n, FORMAT - 3 * (4 - s.get("length", 1)), 0)
            for n, s in enumerate(slots)
        ]
        bindings = [vk.VkVertexInputBindingDescription(n, 4 * s.get("length", 1), 0) for n, s in enumerate(slots)]
        area = vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(size, size))
        rendering = vk.VkPipelineRenderingCreateInfo(pColorAttachmentFormats=[FORMAT])
        info = vk.VkGraphicsPipelineCreateInfo(
            pNext=rendering,
            pStages=stages,
            layout=layout,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=bindings or None, pVertexAttributeDescriptions=attributes or None
            ),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
            ),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(0, 0, size, size, 0, 1)], pScissors=[area]
            ),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15)]
            ),
        )
        return vk.vkCreateGraphicsPipelines(self.device, None, 1, [info], None)[0], slots, area

    def descriptors(self, commands, wanted, data):
        """The layouts and the sets: none, or one. Samplers wrap."""
        if not wanted:
            return None, None
        bindings = [vk.VkDescriptorSetLayoutBinding(d["binding"], DESCRIPTORS[d["kind"]], 1, BOTH) for d in wanted]
        layouts = [self.make("DescriptorSetLayout", pBindings=bindings)]
        pool = self.make(
            "DescriptorPool", maxSets=1, pPoolSizes=[vk.VkDescriptorPoolSize(t, 8) for t in DESCRIPTORS.values()]
        )
        sets = vk.vkAllocateDescriptorSets(
            self.device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        )
        for d in wanted:
            view, info, buffer = None, None, None
            if "image" in d["kind"]:
                view, self.memory[d["name"]] = self.image(commands, data[d["name"]])
            if "buffer" in d["kind"]:
                buffer = [
                    vk.VkDescriptorBufferInfo(self.buffer(data[d["name"]], d["name"]), 0, 4 * np.size(data[d["name"]]))
                ]
            else:
                sampler = self.make("Sampler", magFilter=self.linear, minFilter=self.linear, maxLod=100)
                info = [vk.VkDescriptorImageInfo(sampler if "sampler" in d["kind"] else None, view, GENERAL)]
            write = vk.VkWriteDescriptorSet(
                dstSet=sets[0],
                dstBinding=d["binding"],
                descriptorType=DESCRIPTORS[d["kind"]],
                pImageInfo=info,
                pBufferInfo=buffer,
                descriptorCount=1,
            )
            vk.vkUpdateDescriptorSets(self.device, 1, [write], 0, None)
        return layouts, sets

    def start(self, entries, data):
        request = vk.VkCommandBufferAllocateInfo(commandPool=self.make("CommandPool"), commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.device, request)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        layouts, sets = self.descriptors(commands, [d for e in entries for d in e["descriptors"]], data)
        layout = self.make(
            "PipelineLayout", pSetLayouts=layouts, pPushConstantRanges=[vk.VkPushConstantRange(BOTH, 0, 128)]
        )
        return commands, layout, sets

    def finish(self, commands):
        vk.vkEndCommandBuffer(commands)
        queue = vk.vkGetDeviceQueue(self.device, 0, 0)
        vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
        vk.vkQueueWaitIdle(queue)

    def compute(self, shader, groups, **data):
        """All that it names afterwards, as floats. Other data goes in and out as their bits."""
        (entry,) = entries_of([shader])
        commands, layout, sets = self.start([entry], data)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=vk.VK_SHADER_STAGE_COMPUTE_BIT, module=self.module(shader.spirv), pName=entry["name"]
        )
        pipeline = vk.vkCreateComputePipelines(
            self.device, None, 1, [vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)], None
        )[0]
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
        vk.vkCmdBindDescriptorSets(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, sets, 0, None)
        vk.vkCmdDispatch(commands, groups, 1, 1)
        self.finish(commands)
        return {name: self.memory[name].copy() for name in data}

    def draw(self, shaders, size, **data):
        """One triangle over zeros. The vertex shader comes first, and `data` has all that the two name."""
        entries = entries_of(shaders if isinstance(shaders, list) else [shaders])
        commands, layout, sets = self.start(entries, data)
        pipeline, slots, area = self.pipeline(entries, layout, size)
        pushed = np.zeros(16, np.uint64)
        for entry, parameter in ((e, p) for e in entries for p in e.get("parameters", [])):
            query = vk.VkBufferDeviceAddressInfo(buffer=self.buffer(data[parameter["name"]]))
            pushed[(entry["push_constant_offset"] + parameter["offset"]) // 8] = vk.lib.vkGetBufferDeviceAddress(
                self.device, vk.ffi.addressof(query)
            )
        view, pixels = self.image(commands, np.zeros((size, size, 4)))
        target = vk.VkRenderingAttachmentInfo(imageView=view, imageLayout=GENERAL)
        vk.vkCmdBeginRendering(commands, vk.VkRenderingInfo(renderArea=area, layerCount=1, pColorAttachments=[target]))
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline)
        if sets:
            vk.vkCmdBindDescriptorSets(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, sets, 0, None)
        for number, slot in enumerate(slots):
            vk.vkCmdBindVertexBuffers(commands, number, 1, [self.buffer(data[slot["name"]])], [0])
        vk.vkCmdPushConstants(commands, layout, BOTH, 0, 128, vk.ffi.from_buffer(pushed))
        vk.vkCmdDraw(commands, 3, 1, 0, 0)
        vk.vkCmdEndRendering(commands)
        self.finish(commands)
        return pixels.copy()
