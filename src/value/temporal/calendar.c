/* Civil dates are reckoned in years that start in March, so that the leap day comes last, and in eras of 400
 * years, after which the calendar repeats. */
#include "value/temporal/calendar.h"

enum {
    YEARS_PER_ERA = 400,
    THURSDAY = 4
};

int64_t gv_days_from_civil(int64_t year, int month, int day) {
    int64_t era = gv_floor_divide(year - 1, YEARS_PER_ERA);
    return era * GV_DAYS_PER_ERA +
           gv_days_from_recent_civil((unsigned)(year - era * YEARS_PER_ERA), (unsigned)month, (unsigned)day);
}

int gv_day_of_week(int64_t days) {
    return (int)gv_floor_remainder(days + THURSDAY - 1, GV_DAYS_PER_WEEK) + 1;
}

int64_t gv_week_year(int64_t days) {
    return gv_civil_from_days(days - gv_day_of_week(days) + THURSDAY).year;
}

int64_t gv_week_year_start(int64_t year) {
    int64_t in_first_week = gv_days_from_civil(year, 1, 4);
    return in_first_week - gv_day_of_week(in_first_week) + 1;
}

int64_t gv_add_months(int64_t days, int64_t months) {
    gv_civil_date date = gv_civil_from_days(days);
    int64_t total = date.year * GV_MONTHS_PER_YEAR + date.month - 1 + months;
    int64_t year = gv_floor_divide(total, GV_MONTHS_PER_YEAR);
    int month = (int)gv_floor_remainder(total, GV_MONTHS_PER_YEAR) + 1;
    return gv_days_from_civil(year, month, GV_MIN(date.day, gv_days_in_month(year, month)));
}
