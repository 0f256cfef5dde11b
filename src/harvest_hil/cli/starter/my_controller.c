/* my_controller.py, in C. Try it with:
 *
 *   cc -O2 -shared -fPIC my_controller.c -o libmy_controller.so
 *   harvest-hil run scenarios/harvest --controller libmy_controller.so
 */
#include <math.h>
#include <string.h>

#include "harvest_controller.h"

static double target_pct = 1.5, rpm_per_moisture_pct = 12.0;
static double start_rpm = 0.0, moisture_pct = 12.0, trim_rpm = 0.0;

int harvest_abi(void) { return HARVEST_ABI; }

int harvest_param(const char *name, double value) {
    if (strcmp(name, "target_pct") == 0) target_pct = value;
    else if (strcmp(name, "rpm_per_moisture_pct") == 0) rpm_per_moisture_pct = value;
    else return 1;
    return 0;
}

int harvest_step(const harvest_observation *obs, harvest_settings *out) {
    if (start_rpm == 0.0) start_rpm = obs->commanded.fan_rpm;
    if (!isnan(obs->moisture_pct)) moisture_pct += 0.1 * (obs->moisture_pct - moisture_pct);
    if (!isnan(obs->impurity_pct)) trim_rpm = harvest_clip(trim_rpm + 3 * (obs->impurity_pct - target_pct), -80, 80);
    double damp_rpm = rpm_per_moisture_pct * (moisture_pct - 12);
    out->fan_rpm = HARVEST_TOWARD(obs, fan_rpm, start_rpm + damp_rpm + trim_rpm);
    return 0;
}
