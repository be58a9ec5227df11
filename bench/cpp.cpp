// The C++ header against Eigen and xtensor, each compiled for this CPU, all on one thread and into
// an existing array; and a mapped function against a loop that calls it. Prints Markdown tables.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include <Eigen/Dense>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>

#include "fusecast/fusecast.hpp"
#include "timing.h"

namespace fc = fusecast;

namespace {

// Each alternative's time as a multiple of the first's.
void print_row(const char *name, std::size_t size, std::vector<std::function<void()>> runs) {
    std::vector<timed> each;
    each.reserve(runs.size());
    for (auto &run : runs)
        each.push_back({[](void *f) { (*static_cast<std::function<void()> *>(f))(); }, &run, 0});
    time_side_by_side(each.data(), static_cast<int>(each.size()), 0.5);
    std::printf("| `%s` | %zu | %.3g µs |", name, size, each[0].seconds * 1e6);
    for (std::size_t i = 1; i < each.size(); i++)
        std::printf(" %.2f× |", each[i].seconds / each[0].seconds);
    std::puts("");
}

void require_close(const double *ours, const double *theirs, std::size_t size) {
    for (std::size_t i = 0; i < size; i++)
        if (!(std::fabs(ours[i] - theirs[i]) <= 1e-12 * (1 + std::fabs(theirs[i])))) std::abort();
}

std::vector<double> sample(std::size_t size, double phase) {
    std::vector<double> values(size);
    for (std::size_t i = 0; i < size; i++)
        values[i] = 1.5 + std::sin(phase + static_cast<double>(i));
    return values;
}

// `formula` is written once, and finds each library's functions through its operands.
template <class Formula>
void compare(const char *name, std::size_t size, const fc::options &how, Formula formula) {
    std::vector<double> in[] = {sample(size, 0), sample(size, 1), sample(size, 2)};
    std::vector<double> out(size);
    Eigen::ArrayXd eigen[4];
    xt::xtensor<double, 1> xtensor[4];
    for (int i = 0; i < 4; i++) {
        eigen[i] = Eigen::Map<Eigen::ArrayXd>(in[i % 3].data(), static_cast<Eigen::Index>(size));
        xtensor[i] = xt::xtensor<double, 1>::from_shape({size});
        std::copy(in[i % 3].begin(), in[i % 3].end(), xtensor[i].begin());
    }
    print_row(
        name, size,
        {[&] { fc::into(out, how) = formula(fc::lazy(in[0]), fc::lazy(in[1]), fc::lazy(in[2])); },
         [&] { eigen[3] = formula(eigen[0], eigen[1], eigen[2]); },
         [&] { xt::noalias(xtensor[3]) = formula(xtensor[0], xtensor[1], xtensor[2]); }});
    require_close(out.data(), eigen[3].data(), size);
    require_close(out.data(), xtensor[3].data(), size);
}

void compare_mapped(std::size_t size, const fc::options &how) {
    auto smoothstep = [](double t) { return t * t * (3 - 2 * t); };
    std::vector<double> x = sample(size, 0);
    std::vector<double> out(size);
    print_row("smoothstep(x)", size,
              {[&] { fc::into(out, how) = fc::map(smoothstep, x); },
               [&] { std::transform(x.begin(), x.end(), out.begin(), smoothstep); }});
}

} // namespace

int main() {
    fc::handle<fc_context> context(fc_context_new(nullptr));
    fc_context_set_threads(context.get(), 1);
    const fc::options how{context.get()};
    std::puts("| Formula | Elements | Fusecast | Eigen | xtensor |\n|---|--:|--:|--:|--:|");
    for (std::size_t size : {100U, 10000U, 1000000U}) {
        compare("a*b + c", size, how,
                [](const auto &a, const auto &b, const auto &c) { return a * b + c; });
        compare("a*b + sin(c)", size, how,
                [](const auto &a, const auto &b, const auto &c) { return a * b + sin(c); });
        compare(
            "exp(-a*a / b) * log(c)", size, how,
            [](const auto &a, const auto &b, const auto &c) { return exp(-a * a / b) * log(c); });
    }
    std::puts("\n| Mapped function | Elements | Fusecast | A loop |\n|---|--:|--:|--:|");
    for (std::size_t size : {10000U, 1000000U}) compare_mapped(size, how);
}
