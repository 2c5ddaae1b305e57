/* A trace shows where someone went, so a private road is open. Only a plain "no" closes one. */
#include "access.h"

#include "io/number.h"

enum {
    HIGHWAY,
    ROUTE,
    AREA,
    NAME,
    REF,
    MAXSPEED,
    JUNCTION,
    MOTORROAD,
    ACCESS,
    VEHICLE,
    MOTOR_VEHICLE,
    MOTORCAR,
    BICYCLE,
    FOOT,
    ONEWAY,
    ONEWAY_BICYCLE,
    ONEWAY_FOOT,
    CYCLEWAY,
    CYCLEWAY_LEFT,
    CYCLEWAY_RIGHT,
    TYPE,
    EXCEPT,
    RESTRICTION,
    RESTRICTION_MOTOR_VEHICLE,
    RESTRICTION_MOTORCAR,
    RESTRICTION_BICYCLE
};

static_assert(RESTRICTION_BICYCLE + 1 == MKV_N_KEYS);

static const char *const KEYS[MKV_N_KEYS] = {[HIGHWAY] = "highway",
                                             [ROUTE] = "route",
                                             [AREA] = "area",
                                             [NAME] = "name",
                                             [REF] = "ref",
                                             [MAXSPEED] = "maxspeed",
                                             [JUNCTION] = "junction",
                                             [MOTORROAD] = "motorroad",
                                             [ACCESS] = "access",
                                             [VEHICLE] = "vehicle",
                                             [MOTOR_VEHICLE] = "motor_vehicle",
                                             [MOTORCAR] = "motorcar",
                                             [BICYCLE] = "bicycle",
                                             [FOOT] = "foot",
                                             [ONEWAY] = "oneway",
                                             [ONEWAY_BICYCLE] = "oneway:bicycle",
                                             [ONEWAY_FOOT] = "oneway:foot",
                                             [CYCLEWAY] = "cycleway",
                                             [CYCLEWAY_LEFT] = "cycleway:left",
                                             [CYCLEWAY_RIGHT] = "cycleway:right",
                                             [TYPE] = "type",
                                             [EXCEPT] = "except",
                                             [RESTRICTION] = "restriction",
                                             [RESTRICTION_MOTOR_VEHICLE] = "restriction:motor_vehicle",
                                             [RESTRICTION_MOTORCAR] = "restriction:motorcar",
                                             [RESTRICTION_BICYCLE] = "restriction:bicycle"};

enum {
    CARS = 1 << MKV_CAR,
    BICYCLES = 1 << MKV_BICYCLE,
    WALKERS = 1 << MKV_FOOT,
    ALL = CARS | BICYCLES | WALKERS
};

typedef struct {
    const char *names;
    int users; /* unless its tags say otherwise */
    double speed;
} road_class;

static const road_class FERRY = {"", ALL, 30};
static const road_class CLASSES[] = {
    {"residential", ALL, 30},
    {"service|track|living_street", ALL, 20},
    {"unclassified|road", ALL, 40},
    {"tertiary|tertiary_link|secondary_link|primary_link|trunk_link", ALL, 50},
    {"secondary", ALL, 60},
    {"primary", ALL, 70},
    {"trunk", ALL, 90},
    {"motorway", CARS, 110},
    {"motorway_link", CARS, 60},
    {"path|cycleway", BICYCLES | WALKERS, 15},
    {"footway|pedestrian|steps|bridleway|corridor|platform", WALKERS, 15},
    {"busway", 0, 30}};

/* From the most particular to the most general. */
static const int ACCESS_KEYS[][4] = {[MKV_CAR] = {MOTORCAR, MOTOR_VEHICLE, VEHICLE, ACCESS},
                                     [MKV_BICYCLE] = {BICYCLE, VEHICLE, ACCESS, ACCESS},
                                     [MKV_FOOT] = {FOOT, ACCESS, ACCESS, ACCESS}};

static bool is_among(const char *text, const char *words) {
    return *text && mkv_is_one_of(text, strlen(text), words);
}

void mkv_tags_clear(mkv_tags *tags) {
    for (size_t key = 0; key < MKV_N_KEYS; key++)
        *tags->values[key] = '\0';
}

void mkv_tags_set(mkv_tags *tags, mkv_span key, mkv_span value) {
    for (size_t i = 0; i < MKV_N_KEYS && key.length > 0 && value.length > 0; i++) {
        if (*key.text != *KEYS[i] || !mkv_span_is(key, KEYS[i]))
            continue;
        size_t length = mkv_span_cut(value, MKV_VALUE_SIZE - 1).length;
        *(char *)mempcpy(tags->values[i], value.text, length) = '\0';
    }
}

static const road_class *class_of(const mkv_tags *tags) {
    for (size_t i = 0; i < MKV_COUNT_OF(CLASSES); i++)
        if (is_among(tags->values[HIGHWAY], CLASSES[i].names))
            return &CLASSES[i];
    return is_among(tags->values[ROUTE], "ferry") ? &FERRY : nullptr;
}

/* "access=yes" on a footway does not invite cars. */
static bool is_open_to(const mkv_tags *tags, mkv_mode mode) {
    const road_class *kind = class_of(tags);
    if (!kind || (mode == MKV_CAR && is_among(tags->values[AREA], "yes")))
        return false;
    bool is_usual =
        (kind->users >> mode & 1) && (mode == MKV_CAR || !is_among(tags->values[MOTORROAD], "yes"));
    for (size_t i = 0; i < MKV_COUNT_OF(*ACCESS_KEYS); i++) {
        int key = ACCESS_KEYS[mode][i];
        if (*tags->values[key])
            return !is_among(tags->values[key], "no") && (is_usual || (key != ACCESS && key != VEHICLE));
    }
    return is_usual;
}

int mkv_read_oneway(const char *text) {
    double number;
    if (mkv_read_number(text, '.', &number))
        return number == 1    ? MKV_FORWARDS
               : number == -1 ? MKV_BACKWARDS
               : number == 0  ? MKV_BOTH_WAYS
                              : MKV_CLOSED;
    return is_among(text, "yes|true|y")                          ? MKV_FORWARDS
           : is_among(text, "reverse")                           ? MKV_BACKWARDS
           : is_among(text, "no|false|n|reversible|alternating") ? MKV_BOTH_WAYS
                                                                 : MKV_CLOSED;
}

int mkv_ways_of(const mkv_tags *tags, mkv_mode mode) {
    if (!is_open_to(tags, mode))
        return MKV_CLOSED;
    int own = mode == MKV_CAR
                  ? MKV_CLOSED
                  : mkv_read_oneway(tags->values[mode == MKV_FOOT ? ONEWAY_FOOT : ONEWAY_BICYCLE]),
        general = mkv_read_oneway(tags->values[ONEWAY]);
    bool is_free = mode == MKV_FOOT;
    for (int key = CYCLEWAY; mode == MKV_BICYCLE && key <= CYCLEWAY_RIGHT; key++)
        is_free |= strncmp(tags->values[key], "opposite", strlen("opposite")) == 0;
    if (own || is_free || general)
        return own ? own : is_free ? MKV_BOTH_WAYS : general;
    return is_among(tags->values[JUNCTION], "roundabout|circular") ||
                   is_among(tags->values[HIGHWAY], "motorway")
               ? MKV_FORWARDS
               : MKV_BOTH_WAYS;
}

double mkv_read_speed(const char *text) {
    mkv_amount amount;
    if ((!mkv_read_amount(text, '.', &amount) && !mkv_read_amount(text, ',', &amount)) ||
        !(amount.value >= 1 && amount.value < 1000))
        return NAN;
    return is_among(amount.unit, "mph")                             ? 1.609344 * amount.value
           : !*amount.unit || is_among(amount.unit, "km/h|kmh|kph") ? amount.value
                                                                    : NAN;
}

double mkv_speed_of(const mkv_tags *tags) {
    double limit = mkv_read_speed(tags->values[MAXSPEED]);
    return isnan(limit) ? class_of(tags)->speed : limit;
}

const char *mkv_name_of(const mkv_tags *tags) {
    return tags->values[*tags->values[NAME] ? NAME : REF];
}

mkv_turn_rule mkv_turn_rule_of(const mkv_tags *tags, mkv_mode mode) {
    const char *rule = tags->values[mode == MKV_CAR ? RESTRICTION_MOTORCAR : RESTRICTION_BICYCLE],
               *except = tags->values[EXCEPT];
    rule = *rule || mode != MKV_CAR ? rule : tags->values[RESTRICTION_MOTOR_VEHICLE];
    rule = *rule ? rule : tags->values[RESTRICTION];
    if (mode == MKV_FOOT ||
        !is_among(tags->values[TYPE], mode == MKV_CAR
                                          ? "restriction|restriction:motorcar|restriction:motor_vehicle"
                                          : "restriction|restriction:bicycle") ||
        strstr(rule, "_on_red") ||
        (mode == MKV_CAR ? strstr(except, "motorcar") || strstr(except, "motor_vehicle")
                         : strstr(except, "bicycle") != nullptr))
        return MKV_ANY_TURN;
    return strncmp(rule, "no_", 3) == 0     ? MKV_NO_TURN
           : strncmp(rule, "only_", 5) == 0 ? MKV_ONLY_TURN
                                            : MKV_ANY_TURN;
}
