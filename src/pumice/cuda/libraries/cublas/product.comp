// D = activation(alpha A B + beta C + bias), for a batch of matrices with any strides. `on_device.py` defines:
//
//   SUM, NUMBER            the types of the sum of products, and of all that follows it
//   LOAD_..., STORE_...    the functions for the elements of the factors, the result, the scalars and so on
//   ACTIVATION             one of the numbers below
//   THREADS_..., OWN_...   the shape of a block, and of the part of D that each of its threads computes
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

#define NONE 0
#define RELU 1
#define GELU 2
#define DRELU 3
#define DGELU 4

layout(local_size_x = THREADS_DOWN, local_size_y = THREADS_ACROSS) in;
const uint THREADS = THREADS_DOWN * THREADS_ACROSS;
const uint TILE_ROWS = THREADS_DOWN * OWN_ROWS;
const uint TILE_COLUMNS = THREADS_ACROSS * OWN_COLUMNS;
const uint TILE_DEPTH = 8;  // with this, the tiles of complex doubles fit the 16 KiB that every device has

// The strides are in bytes. Matrices that are absent have neither an address nor a table.
struct Matrices {
    uint64_t address;  // of the first element, or its offset from each pointer of the table
    uint64_t table;
    int64_t member_stride;
    int64_t row_stride;
    int64_t column_stride;
    uint64_t is_conjugated;
};

layout(push_constant) uniform Arguments {
    NUMBER alpha_value;  // these two count where `alpha` and `beta` are absent
    layout(offset = 16) NUMBER beta_value;
    layout(offset = 32) uint m;
    uint n;
    uint k;
    layout(offset = 48) Matrices alpha;
    Matrices a;
    Matrices b;  // if this is absent, it is all ones
    Matrices beta;
    Matrices c;
    Matrices d;
    Matrices bias;
    Matrices auxiliary;
};

shared SUM a_tile[TILE_DEPTH][TILE_ROWS];
shared SUM b_tile[TILE_DEPTH][TILE_COLUMNS];

// ---- Elements

#define POINTER(name, type, alignment) \
    layout(buffer_reference, buffer_reference_align = alignment) buffer name { type value; };
#define ELEMENT(name, type, alignment, wide) \
    POINTER(To_##name, type, alignment) \
    wide load_##name(uint64_t at) { return wide(To_##name(at).value); } \
    void store_##name(uint64_t at, wide value) { To_##name(at).value = type(value); }

ELEMENT(float16, float16_t, 2, float)
ELEMENT(float32, float, 4, float)
ELEMENT(float64, double, 8, double)
ELEMENT(complex64, vec2, 4, vec2)
ELEMENT(complex128, dvec2, 8, dvec2)
ELEMENT(uint8, uint8_t, 1, uint)
ELEMENT(uint16, uint16_t, 2, uint)
ELEMENT(int32, int, 4, int)
ELEMENT(uint64, uint64_t, 8, uint64_t)
POINTER(To_int8, int8_t, 1)

int load_int8(uint64_t at) { return int(To_int8(at).value); }

void store_int8(uint64_t at, float value) { To_int8(at).value = int8_t(clamp(roundEven(value), -128, 127)); }

float load_bfloat16(uint64_t at) { return uintBitsToFloat(load_uint16(at) << 16); }

void store_bfloat16(uint64_t at, float value) {
    uint bits = floatBitsToUint(value);
    uint to_nearest_even = 0x7fff + ((bits >> 16) & 1);
    store_uint16(at, isnan(value) ? 0x7fff : (bits + to_nearest_even) >> 16);
}

bool is_present(Matrices matrices) { return (matrices.address | matrices.table) != 0; }

Matrices member_of(Matrices matrices, uint member) {
    if (matrices.table != 0) matrices.address += load_uint64(matrices.table + 8 * uint64_t(member));
    else matrices.address += matrices.member_stride * int64_t(member);
    return matrices;
}

uint64_t element(Matrices matrix, uint row, uint column) {
    return matrix.address + matrix.row_stride * int64_t(row) + matrix.column_stride * int64_t(column);
}

// ---- Arithmetic

#if IS_COMPLEX
#define TIMES(x, y) NUMBER((x).r * (y).r - (x).g * (y).g, (x).r * (y).g + (x).g * (y).r)
SUM conjugated(SUM value, Matrices matrix) { return matrix.is_conjugated != 0 ? SUM(value.r, -value.g) : value; }
#else
#define TIMES(x, y) ((x) * (y))
SUM conjugated(SUM value, Matrices matrix) { return value; }
#endif

#if ACTIVATION == GELU || ACTIVATION == DGELU
// The manual defines GELU by its approximation with tanh.
const NUMBER GELU_SCALE = NUMBER(0.7978845608028654lf);  // the root of 2 / pi
const NUMBER GELU_CUBIC = NUMBER(0.044715lf);

float hyperbolic_tangent(float x) { return tanh(clamp(x, -20, 20)); }

// GLSL has no tanh of doubles. This is its series for x / 1024, whose argument is then doubled ten times.
double hyperbolic_tangent(double x) {
    double small = clamp(x, -20, 20) / 1024;
    double square = small * small;
    double value = small * (1 - square * (1.0lf / 3 - square * (2.0lf / 15 - square * (17.0lf / 315))));
    for (int doubling = 0; doubling < 10; doubling++) value = 2 * value / (1 + value * value);
    return value;
}

NUMBER gelu_gate(NUMBER x) { return hyperbolic_tangent(GELU_SCALE * (x + GELU_CUBIC * x * x * x)); }
#endif

// ReLU's auxiliary matrix has a bit for each element, so its rows here are bytes. A thread owns a whole byte.
NUMBER activated(NUMBER value, Matrices kept, uint row, uint column, inout uint mask) {
#if ACTIVATION == RELU
    if (value > 0) mask |= 1u << (row % 8);
    if (is_present(kept) && (row % 8 == 7 || row == m - 1)) store_uint8(element(kept, row / 8, column), mask);
    return value < 0 ? 0 : value;
#elif ACTIVATION == DRELU
    return (load_uint8(element(kept, row / 8, column)) >> (row % 8) & 1) != 0 ? value : 0;
#elif ACTIVATION == GELU
    if (is_present(kept)) STORE_AUXILIARY(element(kept, row, column), value);
    return value * (1 + gelu_gate(value)) / 2;
#elif ACTIVATION == DGELU
    NUMBER x = NUMBER(LOAD_AUXILIARY(element(kept, row, column)));
    NUMBER gate = gelu_gate(x);
    return value * (1 + gate + x * (1 - gate * gate) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)) / 2;
#else
    return value;
#endif
}

NUMBER factor(Matrices factors, NUMBER value, uint row) {
    if (is_present(factors)) value = NUMBER(LOAD_SCALE(element(factors, row, 0)));
    return value;
}

// ---- The product

void fill_tiles(Matrices left, Matrices right, uint top, uint first_column, uint start) {
    for (uint index = gl_LocalInvocationIndex; index < TILE_DEPTH * TILE_ROWS; index += THREADS) {
        uint row = index % TILE_ROWS;
        uint term = index / TILE_ROWS;
        SUM value = SUM(0);
        if (top + row < m && start + term < k) value = SUM(LOAD_SOURCE(element(left, top + row, start + term)));
        a_tile[term][row] = conjugated(value, left);
    }
    for (uint index = gl_LocalInvocationIndex; index < TILE_DEPTH * TILE_COLUMNS; index += THREADS) {
        uint term = index % TILE_DEPTH;
        uint column = index / TILE_DEPTH;
        SUM value = SUM(0);
        if (first_column + column < n && start + term < k) {
            if (is_present(b)) value = SUM(LOAD_SOURCE(element(right, start + term, first_column + column)));
            else value = SUM(1);
        }
        b_tile[term][column] = conjugated(value, right);
    }
}

void main() {
    // The grid has one axis, since the others are short.
    uint tiles_down = (m + TILE_ROWS - 1) / TILE_ROWS;
    uint tiles_across = (n + TILE_COLUMNS - 1) / TILE_COLUMNS;
    uint top = gl_WorkGroupID.x % tiles_down * TILE_ROWS;
    uint first_column = gl_WorkGroupID.x / tiles_down % tiles_across * TILE_COLUMNS;
    uint member = gl_WorkGroupID.x / tiles_down / tiles_across;
    uint own_top = gl_LocalInvocationID.x * OWN_ROWS;
    uint own_column = gl_LocalInvocationID.y * OWN_COLUMNS;

    SUM sums[OWN_COLUMNS][OWN_ROWS];
    for (uint j = 0; j < OWN_COLUMNS; j++)
        for (uint i = 0; i < OWN_ROWS; i++) sums[j][i] = SUM(0);
    Matrices left = member_of(a, member);
    Matrices right = member_of(b, member);
    for (uint start = 0; start < k; start += TILE_DEPTH) {
        fill_tiles(left, right, top, first_column, start);
        barrier();
        for (uint term = 0; term < TILE_DEPTH; term++)
            for (uint j = 0; j < OWN_COLUMNS; j++)
                for (uint i = 0; i < OWN_ROWS; i++)
                    sums[j][i] += TIMES(a_tile[term][own_top + i], b_tile[term][own_column + j]);
        barrier();
    }

    Matrices alphas = member_of(alpha, member);
    Matrices betas = member_of(beta, member);
    Matrices addend = member_of(c, member);
    Matrices result = member_of(d, member);
    Matrices biases = member_of(bias, member);
    Matrices kept = member_of(auxiliary, member);
    for (uint j = 0; j < OWN_COLUMNS; j++) {
        uint mask = 0;
        for (uint i = 0; i < OWN_ROWS; i++) {
            uint row = top + own_top + i;
            uint column = first_column + own_column + j;
            if (row >= m || column >= n) continue;
            // A term whose factor is zero counts as zero, whatever its matrices hold.
            NUMBER value = NUMBER(0);
            NUMBER scale = factor(alphas, alpha_value, row);
            if (scale != NUMBER(0)) value = TIMES(scale, NUMBER(sums[j][i]));
            scale = factor(betas, beta_value, row);
            if (scale != NUMBER(0) && is_present(c)) {
                NUMBER old = NUMBER(LOAD_RESULT(element(addend, row, column)));
                value += TIMES(scale, old);
            }
            if (is_present(bias)) value += NUMBER(LOAD_BIAS(element(biases, row, 0)));
            STORE_RESULT(element(result, row, column), activated(value, kept, row, column, mask));
        }
    }
}
