@# The lanes of a wave work these out together.
@macro running_sum()
    // Gives the sum over this lane and those below it.
    DEVICE u32 running_sum(u32 value) {
        #pragma unroll
        for (u32 apart = 1; apart < LANES; apart *= 2) {
            const u32 below = shuffle(value, (lane_id() - apart) % LANES);
            value += lane_id() < apart ? 0 : below;
        }
        return value;
    }
@end
