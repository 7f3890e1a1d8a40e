<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="one" tests="2" failures="0" errors="0" skipped="0" time="0.825">
  <testsuite name="one.gfx942" tests="2" failures="0" errors="0" skipped="0" time="0.825">
    <testcase classname="one.gfx942.op" name="gemm_f16_rcr_16x16x64_w1x1_i16x16x16_v8x8x8_s2_intrawave_cshuffle_tc" time="0.582"></testcase>
    <testcase classname="one.gfx942.op" name="dispatch of op" time="0.243"></testcase>
  </testsuite>
</testsuites>
