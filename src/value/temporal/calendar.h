/* The proleptic Gregorian calendar and its ISO weeks. Days count from 1970-01-01. */
#pragma once

#include "base/basics.h"

#define GV_NANOS_PER_SECOND INT64_C(1000000000)
#define GV_SECONDS_PER_DAY INT64_C(86400)
#define GV_NANOS_PER_DAY (GV_SECONDS_PER_DAY * GV_NANOS_PER_SECOND)

#define GV_YEAR_LIMIT INT64_C(999999999)
/* -999999999-01-01 and +999999999-12-31. */
#define GV_FIRST_DAY INT64_C(-365243219162)
#define GV_LAST_DAY INT64_C(365241780471)

enum {
    GV_SECONDS_PER_MINUTE = 60,
    GV_SECONDS_PER_HOUR = 3600,
    GV_DAYS_PER_WEEK = 7,
    GV_MONTHS_PER_QUARTER = 3,
    GV_MONTHS_PER_YEAR = 12,
    GV_DAYS_PER_ERA = 146097,        /* 400 years. */
    GV_DAYS_FROM_YEAR_ZERO = 719468, /* From 0000-03-01 to 1970-01-01. */
    /* A twelfth of the mean year. */
    GV_SECONDS_PER_MONTH = 2629746
};

typedef struct gv_civil_date {
    int64_t year;
    int month; /* From 1. */
    int day;   /* From 1. */
} gv_civil_date;

/* Division and remainder that round down, for a positive divisor. */
static inline int64_t gv_floor_divide(int64_t amount, int64_t divisor) {
    return amount / divisor - (amount % divisor < 0);
}

static inline int64_t gv_floor_remainder(int64_t amount, int64_t divisor) {
    int64_t remainder = amount % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static const uint8_t gv_month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

static inline int gv_days_in_month(int64_t year, int month) {
    return gv_month_lengths[month - 1] +
           (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* For years from 1 to 9999. The year is reckoned from March, so that the leap day comes last. */
static inline int64_t gv_days_from_recent_civil(unsigned year, unsigned month, unsigned day) {
    static const uint16_t since_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    year -= month <= 2;
    unsigned centuries = year / 100;
    return (int64_t)(year * 365 + year / 4 - centuries + centuries / 4 + since_march[month - 1] + day) - 1 -
           GV_DAYS_FROM_YEAR_ZERO;
}

int64_t gv_days_from_civil(int64_t year, int month, int day);

/* Neri and Schneider's method, for days within 2^57 of 1970. Whole eras are added to make them positive. */
static inline gv_civil_date gv_civil_from_days(int64_t days) {
    const int64_t eras = INT64_C(1) << 40;
    uint64_t quarters = 4 * (uint64_t)(days + GV_DAYS_FROM_YEAR_ZERO + eras * GV_DAYS_PER_ERA) + 3;
    int64_t century = (int64_t)(quarters / GV_DAYS_PER_ERA) - 4 * eras;
    uint64_t years = UINT64_C(2939745) * (quarters % GV_DAYS_PER_ERA | 3); /* In units of 2^-32. */
    uint32_t since_march = (uint32_t)years / 2939745 / 4;
    uint32_t months = 2141 * since_march + 197913; /* In units of 2^-16. */
    int is_next_year = since_march >= 306;
    return (gv_civil_date){.year = 100 * century + (int64_t)(years >> 32) + is_next_year,
                           .month = (int)(months >> 16) - GV_MONTHS_PER_YEAR * is_next_year,
                           .day = (int)((uint16_t)months / 2141 + 1)};
}

/* 1 for Monday to 7 for Sunday. */
int gv_day_of_week(int64_t days);
/* The year to which the day's ISO week belongs. */
int64_t gv_week_year(int64_t days);
/* The Monday of that year's first ISO week. */
int64_t gv_week_year_start(int64_t year);
/* The same day of the month, or the month's last if it is shorter. */
int64_t gv_add_months(int64_t days, int64_t months);
