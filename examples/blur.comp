#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, r32f) writeonly uniform image2D target;
layout(push_constant) uniform Settings { int radius; };

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), last = textureSize(source, 0) - 1;
    float sum = 0;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            sum += texelFetch(source, clamp(at + ivec2(x, y), ivec2(0), last), 0).r;
    imageStore(target, at, vec4(sum / pow(2 * radius + 1, 2)));
}
