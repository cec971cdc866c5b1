/* Constant expressions, which PTX has in C's syntax over s64, u64 and f64 (PTX ISA, "Constants").
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/number/op.h"
#include "core/ptx/parser.h"

struct constant {
    enum ptx_kind kind;
    bool is_unsigned;
    uint64_t bits;
};

static struct constant integer(uint64_t bits, bool is_unsigned) {
    return (struct constant){PTX_INTEGER, is_unsigned, bits};
}

static struct constant real(double number) {
    struct constant constant = {.kind = PTX_FLOAT64};
    memcpy(&constant.bits, &number, sizeof number);
    return constant;
}

static double real_of(struct constant constant) {
    double number;
    memcpy(&number, &constant.bits, sizeof number);
    return number;
}

static struct constant read_literal(struct parser *parser) {
    const char *at = parser->at;
    int prefix = at[0] == '0' ? tolower((unsigned char)at[1]) : 0;
    int after_digits = tolower((unsigned char)at[strspn(at, "0123456789")]);
    char *end;
    struct constant constant;
    if ((prefix == 'f' || prefix == 'd') && isxdigit((unsigned char)at[2])) {
        constant = (struct constant){.kind = prefix == 'f' ? PTX_FLOAT32 : PTX_FLOAT64,
                                     .bits = strtoull(at + 2, &end, 16)};
    } else if (after_digits == '.' || after_digits == 'e') {
        constant = real(strtod(at, &end));
    } else {
        bool is_binary = prefix == 'b' && isdigit((unsigned char)at[2]);
        uint64_t bits = is_binary ? strtoull(at + 2, &end, 2) : strtoull(at, &end, 0);
        constant = integer(bits, *end == 'U' || bits > INT64_MAX);
        end += *end == 'U';
    }
    parser->at = end;
    scan_blanks(parser);
    return constant;
}

static struct constant read_choice(struct parser *parser);

static struct constant negate(struct constant a) {
    a.bits = a.kind == PTX_INTEGER ? -a.bits : a.bits ^ 1ULL << (a.kind == PTX_FLOAT32 ? 31 : 63);
    return a;
}

static struct constant read_unary(struct parser *parser);

/* After "(": a cast and its operand, or an expression. */
static struct constant read_parenthesis(struct parser *parser) {
    bool to_unsigned = scan_keyword(parser, ".u64");
    bool is_cast = to_unsigned || scan_keyword(parser, ".s64");
    struct constant inner = is_cast ? integer(0, false) : read_choice(parser);
    scan_expect(parser, ')');
    return is_cast ? integer(read_unary(parser).bits, to_unsigned) : inner;
}

/* unary = literal | "WARP_SZ" | ("+" | "-" | "!" | "~" | "(" type ")") unary | "(" choice ")" */
static struct constant read_unary(struct parser *parser) {
    const char *at = parser->at;
    if (isdigit((unsigned char)at[at[0] == '.']))
        return read_literal(parser);
    struct constant result = integer(WARP_SIZE, false);
    scan_enter(parser);
    if (scan_char(parser, '+'))
        result = read_unary(parser);
    else if (scan_char(parser, '-'))
        result = negate(read_unary(parser));
    else if (scan_char(parser, '!'))
        result = integer(!read_unary(parser).bits, false);
    else if (scan_char(parser, '~'))
        result = integer(~read_unary(parser).bits, true);
    else if (scan_char(parser, '('))
        result = read_parenthesis(parser);
    else if (!scan_keyword(parser, "WARP_SZ"))
        scan_fail(parser, "expected a constant");
    parser->nesting--;
    return result;
}

/* The binary operator that comes next, the longer of two that fit; or OP_ERROR. */
static enum op next_operator(const char *at) {
    enum op found = OP_ERROR;
    if (!*at || !strchr("*/%+-<>=!&^|", *at))
        return found;
    for (enum op op = OP_MUL; op <= OP_LOGICAL_OR; op++) {
        const char *spelling = op_info(op)->spelling;
        if (strncmp(at, spelling, strlen(spelling)) == 0 && (found == OP_ERROR || spelling[1]))
            found = op;
    }
    return found;
}

static struct constant compare(enum op op, bool less, bool equal, bool greater) {
    bool holds = op == OP_NE ? !equal
                             : (less && (op == OP_LT || op == OP_LE)) ||
                                   (greater && (op == OP_GT || op == OP_GE)) ||
                                   (equal && op != OP_LT && op != OP_GT);
    return integer(holds, false);
}

static struct constant apply_real(enum op op, double a, double b) {
    switch (op) {
    case OP_MUL: return real(a * b);
    case OP_DIV: return real(a / b);
    case OP_ADD: return real(a + b);
    case OP_SUB: return real(a - b);
    default: return compare(op, b > a, a == b, a > b);
    }
}

/* A divisor is not 0. */
static struct constant apply_integer(enum op op, struct constant left, struct constant right) {
    uint64_t a = left.bits;
    uint64_t b = right.bits;
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    switch (op) {
    case OP_MUL: return integer(a * b, is_unsigned);
    case OP_DIV:
        if (is_unsigned)
            return integer(a / b, true);
        return integer(b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b), false);
    case OP_MOD: return integer(a % b, false);
    case OP_ADD: return integer(a + b, is_unsigned);
    case OP_SUB: return integer(a - b, is_unsigned);
    case OP_SHL: return integer(a << (b & 63), left.is_unsigned);
    case OP_SHR:
        return integer(left.is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63)),
                       left.is_unsigned);
    case OP_AND: return integer(a & b, true);
    case OP_XOR: return integer(a ^ b, true);
    case OP_OR: return integer(a | b, true);
    case OP_LOGICAL_AND: return integer(a && b, false);
    case OP_LOGICAL_OR: return integer(a || b, false);
    default: break;
    }
    bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    return compare(op, less, a == b, !less && a != b);
}

/* binary = unary {operator unary}, with operators that bind at least as tightly as `loosest` */
static struct constant read_binary(struct parser *parser, enum precedence loosest) {
    struct constant left = read_unary(parser);
    for (enum op op; op_info(op = next_operator(parser->at))->precedence >= loosest;) {
        parser->at += strlen(op_info(op)->spelling);
        scan_blanks(parser);
        struct constant right = read_binary(parser, op_info(op)->precedence + 1);
        if (left.kind == PTX_FLOAT64 && right.kind == PTX_FLOAT64)
            left = apply_real(op, real_of(left), real_of(right));
        else if (left.kind != PTX_INTEGER || right.kind != PTX_INTEGER ||
                 (op_divides(op) && !right.bits))
            scan_fail(parser, "the constant has no value");
        else
            left = apply_integer(op, left, right);
    }
    return left;
}

/* choice = binary ["?" choice ":" choice] */
static struct constant read_choice(struct parser *parser) {
    struct constant condition = read_binary(parser, PRECEDENCE_LOGICAL_OR);
    if (!scan_char(parser, '?') || !scan_enter(parser))
        return condition;
    struct constant a = read_choice(parser);
    scan_expect(parser, ':');
    struct constant b = read_choice(parser);
    parser->nesting--;
    return condition.bits ? a : b;
}

struct ptx_operand parse_constant(struct parser *parser) {
    struct constant constant = read_choice(parser);
    return (struct ptx_operand){.kind = constant.kind, .value = (int64_t)constant.bits};
}

uint64_t parse_count(struct parser *parser) {
    return read_choice(parser).bits;
}

uint32_t parse_number(struct parser *parser) {
    return (uint32_t)read_unary(parser).bits;
}
