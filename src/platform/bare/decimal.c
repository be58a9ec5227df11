/* Every float32, and every number halfway between two, fits a fixed row of decimal places. Doubling
 * or halving that row moves between the two bases. */
#include "platform/bare/decimal.h"

#include <math.h>
#include <string.h>

#include "platform/platform.h"

enum { WHOLE_PLACES = 40, PLACES = WHOLE_PLACES + 151, LEAST_EXPONENT = -149, FRACTION_BITS = 23 };

/* The units are at WHOLE_PLACES - 1. The last place only says whether any digit fell off the end.
 */
typedef struct row {
    uint8_t places[PLACES];
} row;

static void double_row(row *r) {
    for (int i = PLACES - 2, carry = 0; i >= 0; i--) {
        int twice = 2 * r->places[i] + carry;
        carry = twice >= 10;
        r->places[i] = (uint8_t)(twice - 10 * carry);
    }
}

static void halve_row(row *r) {
    int rest = 0;
    for (int i = 0; i < PLACES - 1; i++) {
        int both = 10 * rest + r->places[i];
        r->places[i] = (uint8_t)(both / 2);
        rest = both % 2;
    }
    r->places[PLACES - 1] |= (uint8_t)rest;
}

/* Or more than any significand. */
static uint32_t whole_part(const row *r) {
    uint32_t whole = 0;
    for (int i = 0; i < WHOLE_PLACES && whole < 1 << 25; i++) whole = 10 * whole + r->places[i];
    return whole;
}

/* Whether cutting the row before place `end` rounds it up. A tie goes to the even side. */
static bool rounds_up(const row *r, int end) {
    if (r->places[end] != 5) return r->places[end] > 5;
    for (int i = end + 1; i < PLACES; i++) {
        if (r->places[i]) return true;
    }
    return r->places[end - 1] % 2;
}

float fc_float_of_digits(const char *digits, int count, int exponent) {
    row r = {{0}};
    for (int i = 0, place = WHOLE_PLACES - exponent - count; i < count; i++, place++) {
        if (digits[i] == '0') continue;
        if (place < 0) return INFINITY;
        r.places[place < PLACES ? place : PLACES - 1] = (uint8_t)(digits[i] - '0');
    }
    int binary = 0;
    for (; whole_part(&r) >> (FRACTION_BITS + 1); binary++) halve_row(&r);
    for (; !(whole_part(&r) >> FRACTION_BITS) && binary > LEAST_EXPONENT; binary--) double_row(&r);
    /* The leading bit of the significand, and any carry from rounding, add to the exponent. */
    uint32_t bits = whole_part(&r) + rounds_up(&r, WHOLE_PLACES);
    bits += (uint32_t)(binary - LEAST_EXPONENT) << FRACTION_BITS;
    float value = INFINITY;
    if (bits < 0x7f800000) memcpy(&value, &bits, sizeof value);
    return value;
}

int fc_digits_of_float(float value, char *digits, int count) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    int above_least = bits >> FRACTION_BITS ? (int)(bits >> FRACTION_BITS) - 1 : 0;
    uint32_t significand = bits - ((uint32_t)above_least << FRACTION_BITS);
    row r = {{0}};
    for (int i = WHOLE_PLACES - 1; significand; significand /= 10)
        r.places[i--] = (uint8_t)(significand % 10);
    for (int binary = above_least + LEAST_EXPONENT; binary; binary += binary < 0 ? 1 : -1) {
        (binary < 0 ? halve_row : double_row)(&r);
    }
    int first = 0;
    while (!r.places[first]) first++;
    if (rounds_up(&r, first + count)) {
        int last = first + count - 1;
        for (; r.places[last] == 9; last--) r.places[last] = 0;
        r.places[last]++;
        if (last < first) first = last;
    }
    for (int i = 0; i < count; i++) digits[i] = (char)('0' + r.places[first + i]);
    return WHOLE_PLACES - 1 - first;
}
