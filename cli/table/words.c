#include "table/words.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "table/cell.h"

size_t word_count(const char *text) {
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += !isblank((unsigned char)*at) && (at == text || isblank((unsigned char)at[-1]));
    return count;
}

typedef struct short_text {
    char text[32];
} short_text;

/* Up to the first of `stops`. */
static short_text start_of(const char *text, const char *stops) {
    short_text start;
    size_t length = strcspn(text, stops);
    if (length >= sizeof start.text) length = sizeof start.text - 1;
    while (length > 0 && text[length - 1] == ' ') length--;
    snprintf(start.text, sizeof start.text, "%.*s", (int)length, text);
    return start;
}

bool reads_as_unit(const char *cell) {
    static const char *const units[] = {
        "s",       "ms",      "us",        "ns",       "sec",     "min",   "h",      "hr",
        "d",       "yr",      "m",         "mm",       "cm",      "km",    "nm",     "um",
        "ft",      "in",      "g",         "mg",       "kg",      "t",     "lb",     "l",
        "ml",      "m2",      "m3",        "K",        "C",       "F",     "deg",    "degC",
        "degF",    "degT",    "rad",       "Pa",       "hPa",     "kPa",   "MPa",    "bar",
        "mbar",    "dbar",    "psi",       "V",        "mV",      "A",     "mA",     "W",
        "kW",      "MW",      "kWh",       "MWh",      "J",       "N",     "Hz",     "kHz",
        "dB",      "rpm",     "ppm",       "ppb",      "psu",     "mol",   "mph",    "knots",
        "USD",     "EUR",     "GBP",       "UTC",      "percent", "count", "units",  "degrees",
        "celsius", "seconds", "minutes",   "hours",    "days",    "years", "metres", "meters",
        "volts",   "tonnes",  "thousands", "millions", NULL};
    return *cell == '(' || *cell == '[' || strpbrk(cell, "%/^$") || strstr(cell, "\xb0") ||
           strstr(cell, "\xc2\xb5") || strstr(cell, "\u20ac") ||
           is_among(start_of(cell, " _").text, units);
}

bool announces_a_note(const char *text) {
    static const char *const openings[] = {"source",     "sources",   "note",      "notes",
                                           "footnote",   "footnotes", "copyright", "generated",
                                           "downloaded", "exported",  "quelle",    "fuente",
                                           "fonte",      "bron",      "\xc2\xa9",  NULL};
    static const char *const closings[] = {"end",         "eof",           "end of data",
                                           "end of file", "end of report", NULL};
    if (*text == '\0') return false;
    if (strchr("*([=_", *text) || strncmp(text, "--", 2) == 0)
        return !cell_is_number(text) && strlen(text) > 2;
    return is_among(text, closings) || is_among(start_of(text, " :").text, openings);
}

bool reads_as_note(const char *text) {
    const char *colon = strchr(text, ':');
    return announces_a_note(text) || word_count(text) >= 3 ||
           (colon && colon > text && isalpha((unsigned char)colon[-1]));
}

static const char *const totals[] = {"total",
                                     "totals",
                                     "grand total",
                                     "subtotal",
                                     "sub-total",
                                     "sum",
                                     "all",
                                     "overall",
                                     "summe",
                                     "gesamt",
                                     "gesamtsumme",
                                     "gesamtergebnis",
                                     "insgesamt",
                                     "zusammen",
                                     "somme",
                                     "ensemble",
                                     "totale",
                                     "totaal",
                                     "totalt",
                                     "suma",
                                     "summa",
                                     "soma",
                                     "razem",
                                     "celkem",
                                     "\u0418\u0442\u043e\u0433\u043e",
                                     "\u0412\u0441\u0435\u0433\u043e",
                                     "\u5408\u8a08",
                                     "\u5408\u8ba1",
                                     "\u603b\u8ba1",
                                     NULL};

/* A bit for each pair of first letters, in any case. */
static uint64_t opening_bit(const char *text) {
    return (uint64_t)1 << (((unsigned char)text[0] | 32U) * 7 + ((unsigned char)text[1] | 32U)) %
                              64;
}

bool says_total(const char *cell) {
    static uint64_t openings;
    if (openings == 0)
        for (const char *const *word = totals; *word; word++) openings |= opening_bit(*word);
    if (*cell == '\0' || !(openings & opening_bit(cell))) return false;
    return is_among(strchr(cell, ':') ? start_of(cell, ":").text : cell, totals);
}

summary_word summary_word_in(const char *cell) {
    static const char *const statistics[] = {
        "mean", "average", "avg", "median", "stdev", "mittelwert", "durchschnitt", "moyenne", NULL};
    static const char *const names[] = {"min", "max", "minimum", "maximum", "count",
                                        "std", "sd",  "rows",    NULL};
    short_text whole = start_of(cell, ":");
    if (says_total(cell)) return A_TOTAL;
    if (is_among(whole.text, statistics)) return A_STATISTIC;
    if (is_among(whole.text, names)) return MAY_BE_A_NAME;
    return strchr(cell, ' ') && is_among(start_of(cell, " ,").text, totals) ? MAY_BE_A_TOTAL
                                                                            : NO_SUMMARY;
}
