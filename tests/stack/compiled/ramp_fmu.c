/* An FMI 2 co-simulation FMU with its state in globals, as generated code has. The fan climbs by
 * `rpm_per_s` while the moisture reading is valid, and the tail follows the moisture. */
#include "fmi2Functions.h"

enum { MOISTURE, RATE, FAN, TAIL };
static double reals[] = {12, 1, 1150, 18};
static int valid;

const char *fmi2GetTypesPlatform(void) { return "default"; }
const char *fmi2GetVersion(void) { return "2.0"; }
fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean log) {
    return reals;
}
fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference refs[], size_t n, const fmi2Real values[]) {
    while (n--) reals[refs[n]] = values[n];
    return fmi2OK;
}
fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference refs[], size_t n, fmi2Real values[]) {
    while (n--) values[n] = reals[refs[n]];
    return fmi2OK;
}
fmi2Status fmi2SetBoolean(fmi2Component c, const fmi2ValueReference refs[], size_t n, const fmi2Boolean v[]) {
    valid = v[0];
    return fmi2OK;
}
fmi2Status fmi2DoStep(fmi2Component c, fmi2Real t, fmi2Real step, fmi2Boolean final) {
    if (step != 0.25 || reals[RATE] < 0) return fmi2Error;
    if (valid) reals[FAN] += reals[RATE] * step;
    reals[TAIL] = reals[MOISTURE] + 5;
    return fmi2OK;
}
