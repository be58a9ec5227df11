/* Written by tools/derive_tables.py. Series start at the constant term. A constant is the sum of
 * its parts. */
#ifndef FC_KERNELS_VECTOR_TABLES_H
#define FC_KERNELS_VECTOR_TABLES_H

#include "kernels/scalar/precision.h"

#if BITS == 32
/* 2^(j/16) = exp_bases[j] (1 + exp_tails[j]), and e^r = 1 + r + r^2 exp_series(r). */
static const real exp_bases[] = {0x1p+0F,        0x1.0b5586p+0F, 0x1.172b84p+0F, 0x1.2387a6p+0F,
                                 0x1.306fep+0F,  0x1.3dea64p+0F, 0x1.4bfdaep+0F, 0x1.5ab07ep+0F,
                                 0x1.6a09e6p+0F, 0x1.7a1148p+0F, 0x1.8ace54p+0F, 0x1.9c4918p+0F,
                                 0x1.ae89fap+0F, 0x1.c199bep+0F, 0x1.d5818ep+0F, 0x1.ea4afap+0F};
static const real exp_tails[] = {
    0x0p+0F,          0x1.8d96d4p-25F,  -0x1.9c0c22p-27F, 0x1.964904p-25F,
    0x1.125002p-25F,  0x1.370be4p-25F,  -0x1.0a355p-25F,  -0x1.00d8acp-27F,
    0x1.26055cp-26F,  -0x1.05cb44p-25F, 0x1.67a1cap-28F,  0x1.a3b5e4p-28F,
    -0x1.f9c304p-27F, -0x1.6961b4p-28F, -0x1.a5217cp-28F, 0x1.61428ep-28F};
static const real exp_series[] = {0x1p-1F, 0x1.5556dep-3F, 0x1.55565cp-5F};
/* The same without a table, for r up to log(2) / 2. */
static const real long_exp_series[] = {0x1p-1F, 0x1.5554dep-3F, 0x1.55551ap-5F, 0x1.120b62p-7F,
                                       0x1.6d10fcp-10F};
static const real ln2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};

/* -log(log_inverses[j]) = log_highs[j] + log_lows[j]. The highs add exactly to
 * multiples of short_ln2[0]. log(1 + r) = r - r^2/2 + r^3 log_series(r). */
static const real log_inverses[] = {
    0x1p+0F,    0x1.ep-1F,  0x1.c8p-1F, 0x1.bp-1F, 0x1.98p-1F, 0x1.88p-1F, 0x1.7p-1F, 0x1.6p-1F,
    0x1.58p-1F, 0x1.48p-1F, 0x1.38p-1F, 0x1.3p-1F, 0x1.28p-1F, 0x1.18p-1F, 0x1.1p-1F, 0x1.08p-1F};
static const real log_highs[] = {0x0p+0F,      0x1.086p-4F,  0x1.da7p-4F,  0x1.5bf8p-3F,
                                 0x1.d1p-3F,   0x1.1178p-2F, 0x1.522cp-2F, 0x1.7fbp-2F,
                                 0x1.973cp-2F, 0x1.c8p-2F,   0x1.fb34p-2F, 0x1.0ae8p-1F,
                                 0x1.188ep-1F, 0x1.3502p-1F, 0x1.43dap-1F, 0x1.5322p-1F};
static const real log_lows[] = {
    0x0p+0F,          -0x1.9d2988p-18F, 0x1.3b1c22p-19F,  -0x1.fca55ep-18F,
    0x1.bf932ap-18F,  0x1.d044fcp-19F,  -0x1.1f8c76p-18F, -0x1.7109fap-20F,
    -0x1.cbcecap-18F, -0x1.8e2eaap-20F, 0x1.8af7a4p-18F,  -0x1.23a5f6p-18F,
    0x1.c81e48p-18F,  0x1.15b3b2p-18F,  -0x1.a0db88p-26F, 0x1.c4d0dp-18F};
static const real log_series[] = {0x1.555556p-2F, -0x1.00264ep-2F, 0x1.99db46p-3F};
static const real short_ln2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
static const real inverse_ln2[] = {0x1.715476p+0F, 0x1.4ae0cp-26F};
static const real inverse_ln10[] = {0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
/* Roughly m^(-1/3) for m from 1 to 2, and 2^(-j/3) for j of 0, 1 and 2. */
static const real inverse_cbrt_series[] = {0x1.aa913ep+0F, -0x1.2992ep+0F, 0x1.5e8accp-1F,
                                           -0x1.bb1becp-3F, 0x1.c73184p-6F};
static const real inverse_cbrt_of_two_to_the[] = {0x1p+0F, -0x1.d2150cp-3F, 0x1.5ca5bp-6F};

/* With z = r^2, sin r = r + r z sin_series(z), and the same for arcsin and arctan.
 * cos r = 1 - z/2 + z^2 cos_series(z). */
static const real sin_series[] = {-0x1.555556p-3F, 0x1.11110ep-7F, -0x1.a01388p-13F,
                                  0x1.6db388p-19F};
static const real cos_series[] = {0x1.555554p-5F, -0x1.6c12bep-10F, 0x1.9bcdc6p-16F};
static const real arcsin_series[] = {0x1.55555ep-3F, 0x1.332732p-4F, 0x1.70a6bcp-5F, 0x1.b311d2p-6F,
                                     0x1.37fe16p-5F};
static const real arctan_series[] = {-0x1.555554p-2F, 0x1.9996fap-3F, -0x1.23be3cp-3F,
                                     0x1.9bbef6p-4F};
static const real half_pi[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
static const real pi[] = {0x1.921fb6p+1F, -0x1.777a5cp-24F};
/* The first parts of these, and of their multiples up to pi, add exactly. */
static const real short_quarter_pi[] = {0x1.921fb8p-1F, -0x1.5dde98p-24F};
static const real short_arctan_half[] = {0x1.dac67p-2F, 0x1.586ed4p-28F};

/* The first row holds the centres of the pieces, and the others their series. */
static const real erf_pieces[][16] = {
    {0x1.3e68p+1F, 0x1.c3ep+1F, 0x1.43p+2F, 0x1.c4p+2F, 0x1.43p+3F, 0x0p+0F, 0x1.4168p-4F,
     0x1.bep-4F, 0x1.3f28p-3F, 0x1.bep-3F, 0x1.42dp-2F, 0x1.c08p-2F, 0x1.3f4p-1F, 0x1.bdap-1F,
     0x1.424p+0F, 0x1.bcp+0F},
    {0x1.ffc6fep-1F, 0x1.ffffecp-1F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x0p+0F, 0x1.69ecd6p-4F,
     0x1.f54676p-4F, 0x1.653c2ep-3F, 0x1.ef69dp-3F, 0x1.608a2ap-2F, 0x1.db7f5cp-2F, 0x1.3e86b4p-1F,
     0x1.9031f2p-1F, 0x1.d993dcp-1F, 0x1.f8bdf2p-1F},
    {0x1.2fcdccp-9F, 0x1.24c3fap-18F, -0x1.e2d914p-36F, 0x0p+0F, 0x0p+0F, 0x1.06eba8p-3F,
     0x1.1f1788p+0F, 0x1.1d75dep+0F, 0x1.19ef3p+0F, 0x1.137c4p+0F, 0x1.0589b4p+0F, 0x1.dce24ap-1F,
     0x1.87a09ap-1F, 0x1.0eda7ep-1F, 0x1.d9d4cep-3F, 0x1.c885ep-5F},
    {-0x1.79d4c6p-8F, -0x1.0366eep-16F, -0x1.b207bap-31F, -0x1.05a0e2p-59F, 0x0p+0F,
     -0x1.c85526p-41F, -0x1.687122p-4F, -0x1.f15358p-4F, -0x1.5f7d1cp-3F, -0x1.dff276p-3F,
     -0x1.49cbb6p-2F, -0x1.a1bd38p-2F, -0x1.e86308p-2F, -0x1.d77b16p-2F, -0x1.2a3a1ap-2F,
     -0x1.8be414p-4F},
    {0x1.200204p-7F, 0x1.259b9ep-15F, 0x1.b187c8p-30F, 0x1.4fa4f4p-58F, 0x0p+0F, -0x1.812746p-2F,
     -0x1.7a134ap-2F, -0x1.7396aap-2F, -0x1.65a76ep-2F, -0x1.4c795p-2F, -0x1.1767eap-2F,
     -0x1.87e462p-3F, -0x1.d089dep-5F, 0x1.740386p-4F, 0x1.5698ccp-3F, 0x1.7da98cp-4F},
    {-0x1.27c64p-7F, -0x1.c9f402p-15F, 0x1.4bd67p-28F, 0x1.a4a642p-57F, 0x0p+0F, -0x1.46f0d8p-26F,
     0x1.66f65ep-5F, 0x1.ed6504p-5F, 0x1.59cc46p-4F, 0x1.d0c5cep-4F, 0x1.33f2p-3F, 0x1.6c5086p-3F,
     0x1.69cb9ap-3F, 0x1.d2bfd4p-4F, -0x1.0c59dep-7F, -0x1.8e087ep-5F},
    {0x1.9f15a4p-8F, 0x1.14e4fcp-14F, -0x1.9a695p-28F, -0x1.7124a8p-56F, 0x0p+0F, 0x1.ce2ffep-4F,
     0x1.c00e96p-4F, 0x1.b3295p-4F, 0x1.97a11cp-4F, 0x1.667b76p-4F, 0x1.01a0ccp-4F, 0x1.adef2cp-6F,
     -0x1.bb2fccp-6F, -0x1.1217aap-4F, -0x1.79808p-5F, 0x1.787744p-8F},
    {-0x1.636d1cp-9F, -0x1.4ec50cp-14F, -0x1.3c5fcep-27F, -0x1.0f22eep-56F, 0x0p+0F,
     -0x1.21a9e4p-16F, -0x1.dc9926p-7F, -0x1.46498ep-6F, -0x1.c55c1cp-6F, -0x1.2bcd3p-5F,
     -0x1.7e0694p-5F, -0x1.a35f92p-5F, -0x1.525c98p-5F, -0x1.691202p-7F, 0x1.569988p-6F,
     0x1.3d98bap-7F},
    {0x1.c2fc42p-12F, 0x1.0be06cp-14F, 0x1.537674p-27F, 0x1.8e5376p-56F, 0x0p+0F, -0x1.b5b14ep-6F,
     -0x1.a57c4ep-6F, -0x1.93fa42p-6F, -0x1.6f962ep-6F, -0x1.2f01cap-6F, -0x1.676208p-7F,
     0x1.01a6p-13F, 0x1.c43d42p-7F, 0x1.2f5aa2p-6F, 0x1.e10848p-9F, -0x1.875842p-8F}};
#else
/* 2^(j/16) = exp_bases[j] (1 + exp_tails[j]), and e^r = 1 + r + r^2 exp_series(r). */
static const real exp_bases[] = {0x1p+0,
                                 0x1.0b5586cf9890fp+0,
                                 0x1.172b83c7d517bp+0,
                                 0x1.2387a6e756238p+0,
                                 0x1.306fe0a31b715p+0,
                                 0x1.3dea64c123422p+0,
                                 0x1.4bfdad5362a27p+0,
                                 0x1.5ab07dd485429p+0,
                                 0x1.6a09e667f3bcdp+0,
                                 0x1.7a11473eb0187p+0,
                                 0x1.8ace5422aa0dbp+0,
                                 0x1.9c49182a3f09p+0,
                                 0x1.ae89f995ad3adp+0,
                                 0x1.c199bdd85529cp+0,
                                 0x1.d5818dcfba487p+0,
                                 0x1.ea4afa2a490dap+0};
static const real exp_tails[] = {0x0p+0,
                                 0x1.79aa65d837b6dp-54,
                                 -0x1.01b15eaa59348p-55,
                                 0x1.68efde3a8a894p-54,
                                 0x1.34d754db0abb6p-55,
                                 0x1.59f48a72a4c6dp-55,
                                 0x1.690cebb7aafbp-56,
                                 0x1.063e1e21c5409p-54,
                                 -0x1.3b3efbf5e2228p-54,
                                 -0x1.b32dcb94da51dp-56,
                                 0x1.db72fc1f0eab4p-55,
                                 0x1.1affc2b91ce27p-56,
                                 0x1.c1a7792cb3387p-55,
                                 0x1.36eae30af0cb3p-56,
                                 0x1.4a385a63d07a7p-56,
                                 -0x1.ff7128fd391fp-55};
static const real exp_series[] = {0x1.0000000000001p-1,  0x1.5555555555556p-3,
                                  0x1.55555554e9468p-5,  0x1.11111110e10a8p-7,
                                  0x1.6c17ed4cc4834p-10, 0x1.a01b0c2edab7cp-13};
/* The same without a table, for r up to log(2) / 2. */
static const real long_exp_series[] = {0x1p-1,
                                       0x1.5555555555557p-3,
                                       0x1.5555555555556p-5,
                                       0x1.11111111100dfp-7,
                                       0x1.6c16c16c162d6p-10,
                                       0x1.a01a01abe62ddp-13,
                                       0x1.a01a01a6d7808p-16,
                                       0x1.71de02375656cp-19,
                                       0x1.27e4db67b4303p-22,
                                       0x1.af4ddd84882fep-26,
                                       0x1.1f72fc730b4ffp-29};
static const real ln2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

/* -log(log_inverses[j]) = log_highs[j] + log_lows[j]. The highs add exactly to
 * multiples of short_ln2[0]. log(1 + r) = r - r^2/2 + r^3 log_series(r). */
static const real log_inverses[] = {
    0x1p+0,    0x1.ep-1,  0x1.c8p-1, 0x1.bp-1, 0x1.98p-1, 0x1.88p-1, 0x1.7p-1, 0x1.6p-1,
    0x1.58p-1, 0x1.48p-1, 0x1.38p-1, 0x1.3p-1, 0x1.28p-1, 0x1.18p-1, 0x1.1p-1, 0x1.08p-1};
static const real log_highs[] = {0x0p+0,
                                 0x1.08598b59e4p-4,
                                 0x1.da72763844p-4,
                                 0x1.5bf406b544p-3,
                                 0x1.d1037f2656p-3,
                                 0x1.1178e8227ep-2,
                                 0x1.522ae0738ap-2,
                                 0x1.7fafa3bd81p-2,
                                 0x1.973a343135p-2,
                                 0x1.c7ff9c7455p-2,
                                 0x1.fb358af7a5p-2,
                                 0x1.0ae76e2d058p-1,
                                 0x1.188ee40f24p-1,
                                 0x1.35028ad9d9p-1,
                                 0x1.43d9ff2f92p-1,
                                 0x1.5322e268678p-1};
static const real log_lows[] = {0x0p+0,
                                -0x1.7e5dd7009902cp-46,
                                0x1.a89401fa71733p-46,
                                -0x1.27023eb68981cp-46,
                                -0x1.84a7e75b6f6e4p-47,
                                0x1.1ef78ce2d07f2p-44,
                                0x1.ebe708164c759p-45,
                                0x1.46fb79bf6d4cbp-44,
                                0x1.ab73b16bf4984p-44,
                                0x1.324911f56db29p-44,
                                -0x1.def40b87d36d9p-44,
                                -0x1.82de51de06076p-44,
                                -0x1.accec41d52e6cp-44,
                                -0x1.bd1f01ab60655p-44,
                                0x1.e267b0b7efae1p-44,
                                0x1.5ccc45d257531p-47};
static const real log_series[] = {
    0x1.5555555555555p-2,  -0x1.fffffffffff3bp-3, 0x1.99999999998e4p-3,
    -0x1.555555577a5fdp-3, 0x1.249249268d1aep-3,  -0x1.ffffcc60d4185p-4,
    0x1.c71c42203932ep-4,  -0x1.9a7fa208b5aaap-4, 0x1.75316ebc30ee2p-4};
static const real short_ln2[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static const real inverse_ln2[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static const real inverse_ln10[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
/* Roughly m^(-1/3) for m from 1 to 2, and 2^(-j/3) for j of 0, 1 and 2. */
static const real inverse_cbrt_series[] = {0x1.aa913e4c930ecp+0, -0x1.2992df8a9809cp+0,
                                           0x1.5e8accb9a7d37p-1, -0x1.bb1bec900c2fdp-3,
                                           0x1.c731837107b28p-6};
static const real inverse_cbrt_of_two_to_the[] = {0x1p+0, -0x1.d2150c92f7332p-3,
                                                  0x1.5ca5af129611ep-6};

/* With z = r^2, sin r = r + r z sin_series(z), and the same for arcsin and arctan.
 * cos r = 1 - z/2 + z^2 cos_series(z). */
static const real sin_series[] = {
    -0x1.5555555555555p-3,  0x1.111111111111p-7,   -0x1.a01a01a0198dep-13, 0x1.71de3a5455b9ap-19,
    -0x1.ae64540000f84p-26, 0x1.6121703ee57b1p-33, -0x1.ab0f25d21fd92p-41};
static const real cos_series[] = {0x1.5555555555555p-5,  -0x1.6c16c16c16944p-10,
                                  0x1.a01a019f4671dp-16, -0x1.27e4fa0d3726cp-22,
                                  0x1.1eeb5de1e2b95p-29, -0x1.9075bb669682cp-37};
static const real arcsin_series[] = {
    0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6,
    0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7,
    0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7,
    0x1.d72b2bc8155f8p-6};
static const real arctan_series[] = {
    -0x1.5555555555555p-2, 0x1.9999999999819p-3,  -0x1.249249246a32p-3,
    0x1.c71c71937c71bp-4,  -0x1.745d069641c85p-4, 0x1.3b10a743ad56dp-4,
    -0x1.10bd65ecddbdbp-4, 0x1.d7490973936c1p-5,  -0x1.50271856f7796p-5};
static const real half_pi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                               -0x1.f1976b7ed8fbcp-110};
static const real pi[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
/* The first parts of these, and of their multiples up to pi, add exactly. */
static const real short_quarter_pi[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
static const real short_arctan_half[] = {0x1.dac670561bb5p-2, -0x1.2ea406ee84d0fp-55};
#endif

#endif
