#include "timing/model.h"

size_t sim_device_index(const sim_arch *arch, unsigned cus) {
    size_t found = SIM_DEVICES;
    for (size_t i = 0; i < SIM_DEVICES; ++i) {
        if (sim_devices[i].generation == arch->generation &&
            (found == SIM_DEVICES || sim_devices[i].cus == cus)) {
            found = i;
        }
    }
    return found;
}

sim_model sim_model_resize(const sim_model *device, const sim_arch *arch, unsigned cus) {
    const double share = (double)cus / device->cus;
    sim_model model = *device;
    model.arch = arch;
    model.cus = cus;
    model.fabric_bytes_a_ns *= share;
    model.hbm_bytes_a_ns *= share;
    model.write_bytes_a_ns *= share;
    return model;
}

sim_model sim_model_of(const sim_arch *arch, unsigned cus) {
    return sim_model_resize(&sim_devices[sim_device_index(arch, cus)], arch, cus);
}
