"""The interface of libcurand. Generated from NVIDIA's headers by scripts/generate_library_tables.py."""

from enum import IntEnum


class curandStatus(IntEnum):
    CURAND_STATUS_SUCCESS = 0
    CURAND_STATUS_VERSION_MISMATCH = 100
    CURAND_STATUS_NOT_INITIALIZED = 101
    CURAND_STATUS_ALLOCATION_FAILED = 102
    CURAND_STATUS_TYPE_ERROR = 103
    CURAND_STATUS_OUT_OF_RANGE = 104
    CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED = 106
    CURAND_STATUS_LAUNCH_FAILURE = 201
    CURAND_STATUS_PREEXISTING_FAILURE = 202
    CURAND_STATUS_INITIALIZATION_FAILED = 203
    CURAND_STATUS_ARCH_MISMATCH = 204
    CURAND_STATUS_INTERNAL_ERROR = 999


class curandRngType(IntEnum):
    CURAND_RNG_TEST = 0
    CURAND_RNG_PSEUDO_DEFAULT = 100
    CURAND_RNG_PSEUDO_XORWOW = 101
    CURAND_RNG_PSEUDO_MRG32K3A = 121
    CURAND_RNG_PSEUDO_MTGP32 = 141
    CURAND_RNG_PSEUDO_MT19937 = 142
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161
    CURAND_RNG_QUASI_DEFAULT = 200
    CURAND_RNG_QUASI_SOBOL32 = 201
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 = 202
    CURAND_RNG_QUASI_SOBOL64 = 203
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 = 204


class curandOrdering(IntEnum):
    CURAND_ORDERING_PSEUDO_BEST = 100
    CURAND_ORDERING_PSEUDO_DEFAULT = 101
    CURAND_ORDERING_PSEUDO_SEEDED = 102
    CURAND_ORDERING_PSEUDO_LEGACY = 103
    CURAND_ORDERING_PSEUDO_DYNAMIC = 104
    CURAND_ORDERING_QUASI_DEFAULT = 201


class curandDirectionVectorSet(IntEnum):
    CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101
    CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6 = 102
    CURAND_DIRECTION_VECTORS_64_JOEKUO6 = 103
    CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6 = 104


class curandMethod(IntEnum):
    CURAND_CHOOSE_BEST = 0
    CURAND_ITR = 1
    CURAND_KNUTH = 2
    CURAND_HITR = 3
    CURAND_M1 = 4
    CURAND_M2 = 5
    CURAND_BINARY_SEARCH = 6
    CURAND_DISCRETE_GAUSS = 7
    CURAND_REJECTION = 8
    CURAND_DEVICE_API = 9
    CURAND_FAST_REJECTION = 10
    CURAND_3RD = 11
    CURAND_DEFINITION = 12
    CURAND_POISSON = 13


RELEASES = {"libcurand.so.10": (10, 4, 5)}
PROTOTYPES = """
curandCreateGenerator generator:uint64* rng_type:curandRngType
curandCreateGeneratorHost generator:uint64* rng_type:curandRngType
curandCreatePoissonDistribution lambda:float64 discrete_distribution:uint64*
curandDestroyDistribution discrete_distribution:uint64
curandDestroyGenerator generator:uint64
curandGenerate generator:uint64 outputPtr:uint32* num:uint64
curandGenerateLogNormal generator:uint64 outputPtr:float32* n:uint64 mean:float32 stddev:float32
curandGenerateLogNormalDouble generator:uint64 outputPtr:float64* n:uint64 mean:float64 stddev:float64
curandGenerateLongLong generator:uint64 outputPtr:uint64* num:uint64
curandGenerateNormal generator:uint64 outputPtr:float32* n:uint64 mean:float32 stddev:float32
curandGenerateNormalDouble generator:uint64 outputPtr:float64* n:uint64 mean:float64 stddev:float64
curandGeneratePoisson generator:uint64 outputPtr:uint32* n:uint64 lambda:float64
curandGeneratePoissonMethod generator:uint64 outputPtr:uint32* n:uint64 lambda:float64 method:curandMethod
curandGenerateSeeds generator:uint64
curandGenerateUniform generator:uint64 outputPtr:float32* num:uint64
curandGenerateUniformDouble generator:uint64 outputPtr:float64* num:uint64
curandGetDirectionVectors32 vectors:uint64** set:curandDirectionVectorSet
curandGetDirectionVectors64 vectors:uint64** set:curandDirectionVectorSet
curandGetProperty type:libraryPropertyType value:int32*
curandGetScrambleConstants32 constants:uint32**
curandGetScrambleConstants64 constants:uint64**
curandGetVersion version:int32*
curandSetGeneratorOffset generator:uint64 offset:uint64
curandSetGeneratorOrdering generator:uint64 order:curandOrdering
curandSetPseudoRandomGeneratorSeed generator:uint64 seed:uint64
curandSetQuasiRandomGeneratorDimensions generator:uint64 num_dimensions:uint32
curandSetStream generator:uint64 stream:uint64
"""
OTHER_SYMBOLS = """

""".split()
