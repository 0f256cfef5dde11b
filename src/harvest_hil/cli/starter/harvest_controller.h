/* What a controller in a shared library gives harvest-hil. See my_controller.c.
 *
 * Each run loads the library in a new process, so globals start afresh. A reading is NaN when it is missing
 * or stale: do not build with -ffast-math, which removes the test for that.
 */
#ifndef HARVEST_CONTROLLER_H
#define HARVEST_CONTROLLER_H

#define HARVEST_ABI 1
#define HARVEST_PERIOD_S 1.0

#ifdef _WIN32
#define HARVEST_EXPORT __declspec(dllexport)
#else
#define HARVEST_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double fan_rpm, damper_deg, chaffer_front_mm, chaffer_rear_mm, tail_mm, sieve_mm, shake_hz;
    double speed_kmh; /* NaN unless the scenario lets the controller drive */
} harvest_settings;

typedef struct {
    double t_s;
    harvest_settings commanded; /* after the safety gate */
    harvest_settings position;  /* as read back */
    harvest_settings low, high;
    harvest_settings rate; /* units a second; 0 where the machine has no actuator */
    double cost_loss, cost_impurity, cost_over_limit, cost_limit_pct;
    double impurity_pct, impurity_low_pct, impurity_high_pct; /* pooled, with its 95 % interval */
    double frame_impurity_pct;                                /* of a frame new since the last step */
    double loss_hits_s, tailings_kg_s, grain_flow_kg_s, moisture_pct, pitch_deg, roll_deg, ground_speed_kmh;
    double header_m, rated_feed_kg_s;
} harvest_observation;

/* Required. Return HARVEST_ABI. */
HARVEST_EXPORT int harvest_abi(void);

/* Required, and called once a second. `out` arrives as `obs->commanded`. Anything but 0 ends the run. */
HARVEST_EXPORT int harvest_step(const harvest_observation *obs, harvest_settings *out);

/* Optional, in this order: once for each of the scenario's params, before the first step, and after the
 * last. Anything but 0 refuses the run. */
HARVEST_EXPORT int harvest_param(const char *name, double value);
HARVEST_EXPORT int harvest_start(void);
HARVEST_EXPORT void harvest_stop(void);

static inline double harvest_clip(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

/* A setting one step nearer to `target`, within range and rate, so that the safety gate has no work. */
#define HARVEST_TOWARD(obs, field, target)                                                       \
    harvest_clip(harvest_clip((target), (obs)->commanded.field - HARVEST_PERIOD_S * (obs)->rate.field, \
                              (obs)->commanded.field + HARVEST_PERIOD_S * (obs)->rate.field),    \
                 (obs)->low.field, (obs)->high.field)

#ifdef __cplusplus
}
#endif
#endif
