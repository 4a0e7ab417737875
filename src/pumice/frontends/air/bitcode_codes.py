"""The numbers in LLVM's bitcode that Pumice reads. LLVM defines them in `llvm/Bitcode/LLVMBitCodes.h`."""


class BlockId:
    MODULE = 8
    ATTRIBUTE_LISTS = 9
    ATTRIBUTE_GROUPS = 10
    CONSTANTS = 11
    FUNCTION = 12
    SYMBOLS = 14
    METADATA = 15
    TYPES = 17
    STRINGS = 23


class ModuleCode:
    VERSION = 1
    VARIABLE = 7
    FUNCTION = 8
    OLD_ALIAS = 9
    ALIAS = 14
    IFUNC = 15


class SymbolCode:
    FUNCTION_ENTRY = 3


class AttributeKind:
    PLAIN = 0
    NUMBER = 1
    TYPE_LEFT_OUT = 5
    TYPE = 6


class AttributeKey:
    ALIGNMENT = 1
    BY_VALUE = 3


class TypeCode:
    COUNT = 1
    VOID = 2
    FLOAT = 3
    DOUBLE = 4
    LABEL = 5
    OPAQUE = 6
    INTEGER = 7
    POINTER = 8
    HALF = 10
    ARRAY = 11
    VECTOR = 12
    METADATA = 16
    STRUCT_ANON = 18
    STRUCT_NAME = 19
    STRUCT_NAMED = 20
    FUNCTION = 21
    BFLOAT = 23
    OPAQUE_POINTER = 25


class MetadataCode:
    OLD_STRING = 1
    VALUE = 2
    NODE = 3
    NAME = 4
    DISTINCT_NODE = 5
    OLD_NODE = 8
    NAMED_NODE = 10
    SUBPROGRAM = 21
    LEXICAL_BLOCK = 22
    LEXICAL_BLOCK_FILE = 23
    STRINGS = 35
    UNNUMBERED = (6, 36, 38, 39)  # Kinds, attachments and the two records of the index define no entry.


class ConstantCode:
    SET_TYPE = 1
    NULL = 2
    UNDEF = 3
    INTEGER = 4
    FLOAT = 6
    AGGREGATE = 7
    STRING = 8
    CSTRING = 9
    BINOP = 10
    CAST = 11
    OLD_GEP = 12
    INBOUNDS_GEP = 20
    DATA = 22
    POISON = 26
    GEP = 32


class FastMath:
    UNSAFE_ALGEBRA = 1 << 0
    ALLOW_RECIPROCAL = 1 << 4
    APPROXIMATE_FUNCTIONS = 1 << 6


class InstructionCode:
    DECLARE_BLOCKS = 1
    BINOP = 2
    CAST = 3
    OLD_GEP = 4
    EXTRACT_ELEMENT = 6
    INSERT_ELEMENT = 7
    SHUFFLE_VECTOR = 8
    RET = 10
    BR = 11
    SWITCH = 12
    INVOKE = 13
    UNREACHABLE = 15
    PHI = 16
    ALLOCA = 19
    LOAD = 20
    VA_ARG = 23
    OLD_STORE = 24
    EXTRACT_VALUE = 26
    INSERT_VALUE = 27
    COMPARE = 28
    SELECT = 29
    OLD_INBOUNDS_GEP = 30
    INDIRECT_BR = 31
    DEBUG_LOC_AGAIN = 33
    CALL = 34
    DEBUG_LOC = 35
    FENCE = 36
    OLD_ATOMIC_RMW = 38
    LOAD_ATOMIC = 41
    GEP = 43
    STORE = 44
    STORE_ATOMIC = 45
    CMPXCHG = 46
    OPERAND_BUNDLE = 55
    UNOP = 56
    FREEZE = 58
    ATOMIC_RMW = 59
    DEBUG = (61, 62, 63, 64, 65)  # These records describe variables.
