#include <stddef.h>

/* out[i] = c[0] + c[1] x[i] + ... + c[terms - 1] x[i]^(terms - 1) */
void horner(const double *c, size_t terms, const double *x, size_t n, double *out) {
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        double value = 0;
        for (size_t k = terms; k-- > 0;) value = value * x[i] + c[k];
        out[i] = value;
    }
}
