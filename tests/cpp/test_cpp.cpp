// The C++ header: operands, lifetimes, assignment and errors.
#include <cmath>
#include <numeric>
#include <span>
#include <thread>

#include "fusecast/fusecast.hpp"

extern "C" {
#include "support/testing.h"
}

namespace fc = fusecast;
using doubles = std::vector<double>;

namespace {

void assert_values(const fc::expr &x, const doubles &expected) {
    fc::array<double> values = x;
    assert_true(doubles(values.begin(), values.end()) == expected);
}

template <class Action> void assert_throws(Action action, fc_status status, const char *words) {
    try {
        action();
    } catch (const fc::error &error) {
        assert_int_equal(error.status(), status);
        assert_true(std::string(error.what()).find(words) != std::string::npos);
        return;
    }
    fail();
}

// What the header asks of std::mdspan, here in Fortran order.
template <class T> struct columns {
    using element_type = T;
    T *elements;
    std::size_t lengths[2];
    static constexpr std::size_t rank() { return 2; }
    std::size_t extent(std::size_t axis) const { return lengths[axis]; }
    std::size_t stride(std::size_t axis) const { return axis ? lengths[0] : 1; }
    T *data_handle() const { return elements; }
};

struct matrix {
    double *data();
    std::size_t size() const;
    std::size_t rows() const;
};

static_assert(!std::is_convertible_v<matrix &, fc::expr>, "it would be flattened");
static_assert(!std::is_convertible_v<std::string, fc::expr>);
static_assert(!std::is_convertible_v<std::vector<bool>, fc::expr>);
static_assert(!std::is_constructible_v<bool, fc::expr>, "`if (a < b)` has no one answer");
static_assert(!std::is_assignable_v<fc::expr, fc::expr>, "`x(0) = 1` would write nothing");
static_assert(!std::is_convertible_v<int, fc::axis>, "`max(x, 0)` is ambiguous");

TEST(an_assignment_is_one_pass_in_place) {
    fc::array<double> a{1, 2, 3};
    doubles b{10, 20, 30};
    const float c[] = {0, 0, 0};
    fc::array<double> out = a * b + fc::sin(c);
    const double *first = out.data();
    out = a * b + out;
    assert_ptr_equal(out.data(), first);
    assert_values(out, {20, 80, 180});
    out = out(fc::range(1), fc::new_axis) + a;
    assert_true((out.shape() == fc::shape{2, 3}));

    tally counts{};
    fc::handle<fc_context> context(counting_context(&counts));
    fc::into(b, {context.get()}) = a * b + 1;
    assert_true((b == doubles{11, 41, 91}));
    assert_int_equal(counts.allocations, 0);
    b = a - 1;
    assert_true((b == doubles{0, 1, 2}));
}

TEST(spans_and_mdspans_are_read_and_written_where_they_lie) {
    doubles v{1, 2, 3, 4, 5, 6};
    columns<double> m{v.data(), {2, 3}};
    assert_values(m, {1, 3, 5, 2, 4, 6});
    assert_values(fc::sum(m, fc::axis(0)), {3, 7, 11});
    assert_values(m - fc::mean(m, fc::axis(-1).keepdims()), {-2, 0, 2, -2, 0, 2});
    fc::into(fc::lazy(m)(1)) *= 10;
    fc::into(std::span(v).subspan(1)) = std::span(v).first(5);
    assert_true((v == doubles{1, 1, 20, 3, 40, 5}));
    assert_values(transpose(fc::reshape(v, {-1, 2}))(0), {1, 20, 40});
}

TEST(dtypes_and_operators_are_numpys) {
    std::vector<std::int8_t> n{-7, 7};
    assert_int_equal((fc::lazy(n) + 1).dtype(), FC_INT8);
    assert_int_equal((fc::cast<float>(n) * 2.0).dtype(), FC_FLOAT32);
    assert_values(fc::lazy(n) / 2, {-3.5, 3.5});
    assert_values(fc::lazy(n) % 4, {1, 3});
    assert_values(where(fc::lazy(n) > 0 && !fc::isnan(n), n, 0), {0, 7});
    assert_true(abs(sum(fc::lazy(n) * 0 + std::complex<double>(3, 4))).item<double>() == 10);
    assert_true(fc::var(n, fc::axis().ddof(1)).item<double>() == 98);
}

fc::expr of_temporaries() {
    fc::array<double> local{100, 200};
    static doubles lasting{1000, 2000};
    std::span<double> window(lasting);
    double number = 0.5;
    return fc::lazy(doubles{1, 2}) + std::array<int, 2>{10, 20} + local + window + number;
}

TEST(a_tree_keeps_its_temporaries_and_follows_a_vector_that_grows) {
    assert_values(of_temporaries(), {1111.5, 2222.5});
    doubles v{1};
    fc::expr twice = fc::lazy(v) * 2;
    v.assign(1000, 3);
    assert_true(sum(twice).item<double>() == 6000);
}

TEST(a_copy_of_an_array_has_its_own_elements) {
    fc::array<int> a{1, 2};
    fc::array<int> b = a;
    b += 1;
    assert_values(a * 10 + b, {12, 23});
    a = b;
    b *= 0;
    assert_values(a, {2, 3});
}

TEST(deep_and_shared_trees_need_no_deep_stack) {
    fc::expr chain = doubles{0, 1};
    for (int i = 0; i < 30000; i++) chain = chain + 1;
    assert_values(chain, {30000, 30001});
    fc::expr doubled = doubles{1};
    for (int i = 0; i < 100; i++) doubled = doubled + doubled;
    assert_values(doubled, {std::ldexp(1, 100)});
}

TEST(failures_are_exceptions_and_write_nothing) {
    fc::array<double> out{7, 7};
    const doubles three(3);
    assert_throws([&] { out = out + three; }, FC_ERROR_SHAPE, "(2,) and (3,)");
    assert_throws([&] { fc::into(three) = 1; }, FC_ERROR_VALUE, "read-only");
    assert_throws([&] { into(std::as_const(out)) = 1; }, FC_ERROR_VALUE, "read-only");
    assert_throws([&] { fc::into(doubles(3)) = 1; }, FC_ERROR_VALUE, "read-only");
    assert_throws([&] { fc::array<int>{1, 2} = out; }, FC_ERROR_TYPE, "same_kind");
    assert_throws([&] { lazy(out).item<double>(); }, FC_ERROR_SHAPE, "(2,)");
    assert_throws([&] { out = fc::array<double>() + 1; }, FC_ERROR_VALUE, "NULL");
    assert_throws(
        [&] {
            out.assign(out + out(fc::range(), fc::new_axis), {nullptr, FC_STRICT});
        },
        FC_ERROR_SHAPE, "strict");
    assert_values(out, {7, 7});
    assert_true((out + three).explain().find("Axis 0 fails") != std::string::npos);
}

TEST(a_lambda_is_mapped_on_threads_that_share_the_tree) {
    doubles v(200000);
    std::iota(v.begin(), v.end(), 0);
    fc::expr total = sum(fc::map([k = 2](double x, int n) { return x * k + n; }, v, 1));
    double other = 0;
    std::thread helper([&] { other = total.item<double>(); });
    assert_true(total.item<double>() == 4e10);
    helper.join();
    assert_true(other == 4e10);

    auto picky = [](double x) { return x < 199999 ? x : throw std::domain_error("too large"); };
    assert_throws([&] { fc::into(v) = fc::map(picky, v); }, FC_ERROR_USER, "too large");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(an_assignment_is_one_pass_in_place),
        cmocka_unit_test(spans_and_mdspans_are_read_and_written_where_they_lie),
        cmocka_unit_test(dtypes_and_operators_are_numpys),
        cmocka_unit_test(a_tree_keeps_its_temporaries_and_follows_a_vector_that_grows),
        cmocka_unit_test(a_copy_of_an_array_has_its_own_elements),
        cmocka_unit_test(deep_and_shared_trees_need_no_deep_stack),
        cmocka_unit_test(failures_are_exceptions_and_write_nothing),
        cmocka_unit_test(a_lambda_is_mapped_on_threads_that_share_the_tree),
    };
    return run_on_a_small_stack(tests, std::size(tests));
}
