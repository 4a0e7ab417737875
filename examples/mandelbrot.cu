// Colours each pixel by how soon its orbit escapes.
__global__ void mandelbrot(uchar3* pixels, int width, int height, float left, float top, float step) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= height) return;

    const int limit = 500;
    float cx = left + column * step, cy = top - row * step, x = 0, y = 0;
    int turns = 0;
    for (; turns < limit && x * x + y * y < 256; turns++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }

    float smooth = sqrtf(turns + 4 - __log2f(__log2f(x * x + y * y)));
    auto channel = [&](float phase) { return turns == limit ? 0 : 127 + 127 * __cosf(smooth + phase); };
    pixels[row * width + column] = make_uchar3(channel(1.4f), channel(2.0f), channel(2.7f));
}
