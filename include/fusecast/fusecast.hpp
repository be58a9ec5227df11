// Fusecast for C++17: `out = a*b + sin(c)` in one pass, over vectors, spans and mdspans.
//
// An `expr` is an immutable tree that computes nothing until it is assigned. It keeps alive every
// operand that was a temporary and every `array`, and refers to any other container, which it reads
// at each evaluation. Failures are thrown as `fusecast::error`. Any number of threads may evaluate
// one tree at once.
#ifndef FUSECAST_FUSECAST_HPP
#define FUSECAST_FUSECAST_HPP

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "fusecast/fusecast.h"

namespace fusecast {

// ---- Errors, and owners of the C API's objects ----

class error : public std::runtime_error {
  public:
    explicit error(const fc_error &cause)
        : std::runtime_error(cause.message), status_(cause.status) {}
    error(fc_status status, const char *message) : std::runtime_error(message), status_(status) {}
    fc_status status() const noexcept { return status_; }

  private:
    fc_status status_;
};

// Calls a C function whose last parameter is `fc_error *`, and throws if it fails.
template <class Function, class... Arguments>
auto checked(Function function, Arguments... arguments) {
    fc_error failure;
    failure.status = FC_OK;
    auto result = function(arguments..., &failure);
    if (failure.status != FC_OK) throw error(failure);
    return result;
}

struct releaser {
    void operator()(fc_array *x) const noexcept { fc_array_release(x); }
    void operator()(fc_context *x) const noexcept { fc_context_free(x); }
    void operator()(fc_formula *x) const noexcept { fc_formula_free(x); }
    void operator()(fc_graph *x) const noexcept { fc_graph_free(x); }
    void operator()(fc_plan *x) const noexcept { fc_plan_free(x); }
};

// handle<fc_context>, handle<fc_plan> and so on.
template <class T> using handle = std::unique_ptr<T, releaser>;

// ---- Dtypes ----

// FC_NO_DTYPE for a type that has none. Specialise it for a float16 type of your own.
template <class T>
inline constexpr fc_dtype dtype_of = std::is_same_v<T, bool>                   ? FC_BOOL
                                     : std::is_same_v<T, float>                ? FC_FLOAT32
                                     : std::is_same_v<T, double>               ? FC_FLOAT64
                                     : std::is_same_v<T, std::complex<float>>  ? FC_COMPLEX64
                                     : std::is_same_v<T, std::complex<double>> ? FC_COMPLEX128
                                     : !std::is_integral_v<T>                  ? FC_NO_DTYPE
                                     : sizeof(T) == 1 ? (std::is_signed_v<T> ? FC_INT8 : FC_UINT8)
                                     : sizeof(T) == 2 ? (std::is_signed_v<T> ? FC_INT16 : FC_UINT16)
                                     : sizeof(T) == 4 ? (std::is_signed_v<T> ? FC_INT32 : FC_UINT32)
                                     : sizeof(T) == 8 ? (std::is_signed_v<T> ? FC_INT64 : FC_UINT64)
                                                      : FC_NO_DTYPE;

using shape = std::vector<std::ptrdiff_t>;

class expr;
template <class T> class array;

namespace detail {

// ---- What can be an operand ----

template <class T> using plain = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T, class = void> inline constexpr bool is_mdspan = false;
template <class T>
inline constexpr bool
    is_mdspan<T, std::void_t<decltype(std::declval<T &>().data_handle()),
                             decltype(std::declval<T &>().stride(0)), decltype(T::rank())>> = true;

template <class T>
using element_of = std::remove_pointer_t<decltype(std::data(std::declval<T &>()))>;

// A range that is walked as its memory lies. That leaves out matrices that also have data() and
// size(), since they would be flattened without a word.
template <class T, class = void> inline constexpr bool has_rows = false;
template <class T>
inline constexpr bool has_rows<T, std::void_t<decltype(std::declval<T &>().rows())>> = true;
template <class T, class = void> inline constexpr bool has_shape = false;
template <class T>
inline constexpr bool has_shape<T, std::void_t<decltype(std::declval<T &>().shape())>> = true;
template <class T, class = void> inline constexpr bool is_contiguous = false;
template <class T>
inline constexpr bool
    is_contiguous<T, std::void_t<element_of<T>, decltype(std::size(std::declval<T &>()))>> =
        dtype_of<plain<element_of<T>>> != FC_NO_DTYPE &&
        !std::is_same_v<plain<element_of<T>>, char> && !has_rows<T> && !has_shape<T>;

// A span or an mdspan, which is cheap to copy and may be a short-lived local.
template <class T, class = void> inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<T, std::void_t<typename T::element_type>> =
    std::is_trivially_copyable_v<T>;

template <class T>
const fc_expr *wrap(fc_graph *graph, T *data, int rank, const std::ptrdiff_t *lengths,
                    const std::ptrdiff_t *strides) {
    static_assert(dtype_of<plain<T>> != FC_NO_DTYPE, "the elements have no dtype");
    unsigned flags = std::is_const_v<T> ? unsigned{FC_READ_ONLY} : 0U;
    fc_view view{const_cast<plain<T> *>(data), dtype_of<plain<T>>, flags, {rank, lengths}, strides};
    return fc_wrap_view(graph, &view);
}

template <class T> const fc_expr *leaf(fc_graph *graph, T &x) {
    if constexpr (is_mdspan<plain<T>>) {
        constexpr std::size_t rank = plain<T>::rank();
        std::array<std::ptrdiff_t, rank> lengths{};
        std::array<std::ptrdiff_t, rank> strides{};
        if constexpr (rank > 0) {
            for (std::size_t axis = 0; axis < rank; axis++) {
                lengths[axis] = static_cast<std::ptrdiff_t>(x.extent(axis));
                strides[axis] = static_cast<std::ptrdiff_t>(x.stride(axis)) *
                                static_cast<std::ptrdiff_t>(sizeof *x.data_handle());
            }
        }
        return wrap(graph, x.data_handle(), static_cast<int>(rank), lengths.data(), strides.data());
    } else {
        auto length = static_cast<std::ptrdiff_t>(std::size(x));
        return wrap(graph, std::data(x), 1, &length, nullptr);
    }
}

// ---- Nodes. They hold no graph, so that any two trees combine. ----

struct node;
using link = std::shared_ptr<const node>;

struct node {
    link *operands = nullptr;
    std::size_t count = 0;
    std::size_t depth = 0;

    node() = default;
    node(const node &) = delete;
    node &operator=(const node &) = delete;
    virtual ~node() = default;
    virtual const fc_expr *build(fc_graph *graph, const fc_expr *const *built) const = 0;
};

// A long chain would release itself by recursion, so deep nodes queue their operands instead.
inline void release_in_turn(link *operands, std::size_t count) noexcept {
    static thread_local std::vector<link> *queue;
    std::vector<link> own;
    std::vector<link> &waiting = queue ? *queue : own;
    try {
        for (std::size_t i = 0; i < count; i++) waiting.push_back(std::move(operands[i]));
    } catch (const std::bad_alloc &) {
        // What could not be queued is released in the usual way.
    }
    if (queue) return;
    queue = &own;
    while (!own.empty()) {
        link last = std::move(own.back());
        own.pop_back();
    }
    queue = nullptr;
}

template <std::size_t N, class Builder> class node_of final : public node {
  public:
    node_of(Builder builder, std::array<link, N> links)
        : builder_(std::move(builder)), links_(std::move(links)) {
        operands = links_.data();
        count = N;
        for (const link &operand : links_) depth = (std::max)(depth, operand->depth + 1);
    }
    ~node_of() override {
        if (depth > 64) release_in_turn(operands, count);
    }
    const fc_expr *build(fc_graph *graph, const fc_expr *const *built) const override {
        return builder_(graph, built);
    }

  private:
    Builder builder_;
    std::array<link, N> links_;
};

template <class Builder, class... Links> link make_node(Builder builder, Links... links) {
    constexpr std::size_t count = sizeof...(Links);
    return std::make_shared<node_of<count, Builder>>(std::move(builder),
                                                     std::array<link, count>{std::move(links)...});
}

template <class T> link link_to(T &&x) {
    using Plain = plain<T>;
    if constexpr (dtype_of<Plain> != FC_NO_DTYPE) {
        return make_node(
            [x](fc_graph *graph, auto) { return fc_weak(graph, dtype_of<Plain>, &x); });
    } else if constexpr (std::is_lvalue_reference_v<T> && !is_view<Plain>) {
        return make_node([&x](fc_graph *graph, auto) { return leaf(graph, x); });
    } else {
        return make_node(
            [kept = std::forward<T>(x)](fc_graph *graph, auto) { return leaf(graph, kept); });
    }
}

struct access;
struct read_only {};

} // namespace detail

// ---- Trees ----

// How a tree is run. `context` may be null, and `rules` takes FC_STRICT and FC_ALIGN_LEADING.
struct options {
    const fc_context *context = nullptr;
    unsigned rules = 0;
    fc_casting casting = FC_CASTING_SAME_KIND;
};

// The entries of `x(1, range(2, -1), range(), new_axis)`, which is NumPy's `x[1, 2:-1, :, None]`.
inline constexpr std::ptrdiff_t omitted = FC_OMITTED;
constexpr fc_index range(std::ptrdiff_t start = omitted, std::ptrdiff_t stop = omitted,
                         std::ptrdiff_t step = 1) {
    return {FC_INDEX_SLICE, start, stop, step};
}
inline constexpr fc_index new_axis{FC_INDEX_NEW_AXIS, 0, 0, 0};
inline constexpr fc_index ellipsis{FC_INDEX_ELLIPSIS, 0, 0, 0};

class expr {
  public:
    // From a number, which is weak; from a vector, a span or any other contiguous range; or from
    // anything with an mdspan's rank(), extent(), stride() and data_handle().
    template <class T, class Plain = detail::plain<T>,
              class = std::enable_if_t<dtype_of<Plain> != FC_NO_DTYPE || detail::is_mdspan<Plain> ||
                                       detail::is_contiguous<std::remove_reference_t<T>>>>
    expr(T &&x) : root_(detail::link_to(std::forward<T>(x))) {}
    template <class T> expr(array<T> &x) : expr(x.get()) {}
    template <class T> expr(const array<T> &x) : expr(x.get(), detail::read_only{}) {}
    // Retains an array of any type or style.
    explicit expr(const fc_array *x)
        : root_(detail::make_node(
              [kept = handle<fc_array>(fc_array_retain(x))](fc_graph *graph, auto) {
                  return fc_operand(graph, kept.get());
              })) {}

    // There is no move, which would leave an expr without a tree.
    expr(const expr &) = default;
    ~expr() = default;
    // This names another tree and writes nothing, so `x(0) = 1` does not compile. See `into`.
    expr &operator=(const expr &) & = default;

    // A view, from integers, range(), new_axis and ellipsis.
    template <class... Indices> expr operator()(Indices... indices) const;

    fusecast::shape shape(const options &how = {}) const;
    fc_dtype dtype(const options &how = {}) const;
    // How the shapes line up, and the plan or the fault, in words.
    std::string explain(const options &how = {}) const;
    // Computes a tree of one element.
    template <class T> T item(const options &how = {}) const;
    // Computes a tree of one axis.
    template <class T> operator std::vector<T>() const;

  private:
    friend struct detail::access;
    explicit expr(detail::link root) : root_(std::move(root)) {}
    expr(const fc_array *x, detail::read_only)
        : root_(detail::make_node(
              [kept = handle<fc_array>(fc_array_retain(x))](fc_graph *graph, auto) {
                  if (!kept) return fc_operand(graph, nullptr);
                  fc_view view = *fc_array_view(kept.get());
                  view.flags |= FC_READ_ONLY;
                  return fc_wrap_view(graph, &view);
              })) {}
    detail::link root_;
};

// Starts a tree, for operators to find: `lazy(a) * b` with two vectors.
inline expr lazy(const expr &x) { return x; }

namespace detail {

struct access {
    template <class Builder, class... Operands>
    static expr make(Builder builder, const Operands &...operands) {
        return expr(make_node(std::move(builder), operands.root_...));
    }
    static const link &root(const expr &x) { return x.root_; }
};

// The graph of one evaluation, which starts on the stack.
class evaluation {
  public:
    explicit evaluation(const options &how) {
        fc_graph_options chosen{sizeof chosen, how.context, how.rules, buffer_, sizeof buffer_};
        graph_.reset(fc_graph_new_with(&chosen));
    }

    // The tree in this graph, which may be an error node.
    const fc_expr *build(const expr &x) {
        const link &root = access::root(x);
        if (root->depth > deepest_recursion) build_from_below(root);
        return build(root);
    }

    const fc_expr *build_checked(const expr &x) {
        const fc_expr *tree = build(x);
        checked(fc_expr_status, tree);
        return tree;
    }

    void assign(const fc_expr *destination, const fc_expr *source, fc_casting casting) {
        fc_assignment assignment{destination, source, casting};
        checked(fc_assign_all, &assignment, std::size_t{1});
    }

    fc_graph *graph() const { return graph_.get(); }

  private:
    static constexpr std::size_t deepest_recursion = 32;

    // A node that several share is built once.
    const fc_expr *build(const link &x) {
        if (!x->count) return x->build(graph(), nullptr);
        bool shared = x.use_count() > 1 || x->depth >= deepest_recursion;
        if (shared) {
            auto known = built_.find(x.get());
            if (known != built_.end()) return known->second;
        }
        const fc_expr *operands[32];
        for (std::size_t i = 0; i < x->count; i++) operands[i] = build(x->operands[i]);
        const fc_expr *tree = x->build(graph(), operands);
        if (shared) built_.emplace(x.get(), tree);
        return tree;
    }

    void build_from_below(const link &root) {
        std::vector<std::pair<const link *, std::size_t>> path{{&root, 0}};
        while (!path.empty()) {
            const link &x = *path.back().first;
            std::size_t next = path.back().second++;
            if (next == x->count) {
                build(x);
                path.pop_back();
            } else if (x->operands[next]->depth >= deepest_recursion &&
                       !built_.count(x->operands[next].get())) {
                path.emplace_back(&x->operands[next], 0);
            }
        }
    }

    alignas(std::max_align_t) char buffer_[4096];
    handle<fc_graph> graph_;
    std::unordered_map<const node *, const fc_expr *> built_;
};

inline fc_shape borrowed(const shape &lengths) {
    return {static_cast<int>(lengths.size()), lengths.data()};
}
inline shape copied(fc_shape x) { return shape(x.lengths, x.lengths + x.rank); }

constexpr fc_index index_of(fc_index entry) { return entry; }
template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
constexpr fc_index index_of(T position) {
    return {FC_INDEX_AT, static_cast<std::ptrdiff_t>(position), 0, 0};
}

template <class... Operands> expr call(fc_op op, const Operands &...operands) {
    return access::make(
        [op](fc_graph *, const fc_expr *const *built) {
            return fc_apply(op, built, sizeof...(Operands));
        },
        operands...);
}

} // namespace detail

template <class... Indices> expr expr::operator()(Indices... indices) const {
    std::array<fc_index, sizeof...(Indices)> entries{detail::index_of(indices)...};
    return detail::access::make(
        [entries](fc_graph *, const fc_expr *const *x) {
            return fc_slice(*x, entries.data(), entries.size());
        },
        *this);
}

inline shape expr::shape(const options &how) const {
    detail::evaluation run(how);
    return detail::copied(fc_expr_shape(run.build_checked(*this)));
}

inline fc_dtype expr::dtype(const options &how) const {
    return fc_expr_dtype(detail::evaluation(how).build_checked(*this));
}

inline std::string expr::explain(const options &how) const {
    detail::evaluation run(how);
    const char *text = fc_explain(run.build(*this));
    if (!text) throw std::bad_alloc();
    return text;
}

template <class T> T expr::item(const options &how) const {
    T value{};
    detail::evaluation run(how);
    run.assign(detail::wrap(run.graph(), &value, 0, nullptr, nullptr), run.build(*this),
               how.casting);
    return value;
}

template <class T> expr::operator std::vector<T>() const {
    detail::evaluation run({});
    const fc_expr *tree = run.build_checked(*this);
    if (fc_expr_shape(tree).rank != 1)
        throw error(FC_ERROR_SHAPE,
                    "a std::vector takes a result of one axis: reshape it, or use fusecast::array");
    std::vector<T> values(static_cast<std::size_t>(fc_expr_shape(tree).lengths[0]));
    run.assign(detail::leaf(run.graph(), values), tree, FC_CASTING_SAME_KIND);
    return values;
}

// ---- Functions, under NumPy's names, and operators, with NumPy's meanings ----

#define FUSECAST_1(name, op)                                                                       \
    inline expr(name)(const expr &x) { return detail::call(op, x); }
#define FUSECAST_2(name, op)                                                                       \
    inline expr(name)(const expr &x, const expr &y) { return detail::call(op, x, y); }
#define FUSECAST_3(name, op)                                                                       \
    inline expr(name)(const expr &x, const expr &y, const expr &z) {                               \
        return detail::call(op, x, y, z);                                                          \
    }
#define FC_FUNCTION(number, CONSTANT, name, arity, ...) FUSECAST_##arity(name, FC_##CONSTANT)
#include "fusecast/functions.def"
#undef FC_FUNCTION

// clang-format off
FUSECAST_1(abs, FC_ABSOLUTE)          FUSECAST_2(pow, FC_POWER)
FUSECAST_1(operator-, FC_NEGATIVE)    FUSECAST_1(operator+, FC_POSITIVE)
FUSECAST_1(operator~, FC_INVERT)      FUSECAST_1(operator!, FC_LOGICAL_NOT)
FUSECAST_2(operator+, FC_ADD)         FUSECAST_2(operator-, FC_SUBTRACT)
FUSECAST_2(operator*, FC_MULTIPLY)    FUSECAST_2(operator/, FC_DIVIDE)
FUSECAST_2(operator%, FC_REMAINDER)   FUSECAST_2(operator^, FC_BITWISE_XOR)
FUSECAST_2(operator&, FC_BITWISE_AND) FUSECAST_2(operator|, FC_BITWISE_OR)
FUSECAST_2(operator<<, FC_LEFT_SHIFT) FUSECAST_2(operator>>, FC_RIGHT_SHIFT)
FUSECAST_2(operator==, FC_EQUAL)      FUSECAST_2(operator!=, FC_NOT_EQUAL)
FUSECAST_2(operator<, FC_LESS)        FUSECAST_2(operator<=, FC_LESS_EQUAL)
FUSECAST_2(operator>, FC_GREATER)     FUSECAST_2(operator>=, FC_GREATER_EQUAL)
FUSECAST_2(operator&&, FC_LOGICAL_AND) FUSECAST_2(operator||, FC_LOGICAL_OR)
#undef FUSECAST_1
#undef FUSECAST_2
#undef FUSECAST_3

inline expr round(const expr &x) { return round(x, 0); }
// clang-format on

template <class T> expr cast(const expr &x) {
    static_assert(dtype_of<T> != FC_NO_DTYPE, "the type has no dtype");
    return detail::access::make(
        [](fc_graph *, const fc_expr *const *built) { return fc_cast(*built, dtype_of<T>); }, x);
}

inline expr transpose(const expr &x) {
    return detail::access::make(
        [](fc_graph *, const fc_expr *const *built) { return fc_transpose(*built, nullptr); }, x);
}

// One length may be -1. `reshape(v, {rows, columns})` makes a matrix of a vector, with no copy.
inline expr reshape(const expr &x, shape lengths) {
    return detail::access::make(
        [kept = std::move(lengths)](fc_graph *, const fc_expr *const *built) {
            return fc_reshape(*built, detail::borrowed(kept));
        },
        x);
}

// ---- Reductions: sum(x), sum(x, axis(0)), sum(x, axis(0, 1).keepdims()) ----

// It is a type so that `max(x, 0)`, which may mean `maximum`, does not compile.
class axis {
  public:
    // All of them.
    axis() = default;
    template <class... More> explicit axis(int first, More... more) : axes_{first, more...} {}

    axis keepdims() const {
        axis changed = *this;
        changed.keepdims_ = true;
        return changed;
    }
    // For `var` and `stddev`.
    axis ddof(int value) const {
        axis changed = *this;
        changed.ddof_ = value;
        return changed;
    }

    const fc_expr *reduce(fc_reduction reduction, const fc_expr *x) const {
        fc_reduce_options chosen{};
        chosen.size = sizeof chosen;
        chosen.axes = axes_.empty() ? nullptr : axes_.data();
        chosen.axis_count = static_cast<int>(axes_.size());
        chosen.keepdims = keepdims_;
        chosen.ddof = ddof_;
        return fc_reduce(reduction, x, &chosen);
    }

  private:
    std::vector<int> axes_;
    bool keepdims_ = false;
    int ddof_ = 0;
};

#define FUSECAST_REDUCTION(name, reduction)                                                        \
    inline expr(name)(const expr &x, const axis &along = {}) {                                     \
        return detail::access::make(                                                               \
            [along](fc_graph *, const fc_expr *const *built) {                                     \
                return along.reduce(reduction, *built);                                            \
            },                                                                                     \
            x);                                                                                    \
    }
FUSECAST_REDUCTION(sum, FC_SUM)
FUSECAST_REDUCTION(prod, FC_PROD)
FUSECAST_REDUCTION(min, FC_MIN)
FUSECAST_REDUCTION(max, FC_MAX)
FUSECAST_REDUCTION(mean, FC_MEAN)
FUSECAST_REDUCTION(var, FC_VAR)
FUSECAST_REDUCTION(stddev, FC_STD)
FUSECAST_REDUCTION(any, FC_ANY)
FUSECAST_REDUCTION(all, FC_ALL)
FUSECAST_REDUCTION(argmin, FC_ARGMIN)
FUSECAST_REDUCTION(argmax, FC_ARGMAX)
#undef FUSECAST_REDUCTION

// ---- Your own functions ----

namespace detail {

template <class Function, class Result, class... Parameters> struct mapping {
    static constexpr std::size_t arity = sizeof...(Parameters);
    Function function;

    template <class T> static T load(const void *elements, std::ptrdiff_t i) {
        using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;
        return static_cast<T>(static_cast<const Stored *>(elements)[i]);
    }

    template <std::size_t... K>
    void run(std::ptrdiff_t count, Result *results, const void *const *operands,
             std::index_sequence<K...>) const {
        const void *const in[] = {operands[K]...};
        for (std::ptrdiff_t i = 0; i < count; i++)
            results[i] = function(load<Parameters>(in[K], i)...);
    }

    // An exception cannot pass through C, or from a worker to the caller.
    static fc_status block(std::ptrdiff_t count, void *results, const void *const *operands,
                           void *self, fc_error *failure) noexcept {
        try {
            static_cast<const mapping *>(self)->run(count, static_cast<Result *>(results), operands,
                                                    std::index_sequence_for<Parameters...>{});
            return FC_OK;
        } catch (const std::exception &thrown) {
            return fc_fail(failure, FC_ERROR_USER, "%s", thrown.what());
        } catch (...) {
            return fc_fail(failure, FC_ERROR_USER, "a mapped function threw an exception");
        }
    }

    const fc_expr *operator()(fc_graph *graph, const fc_expr *const *built) const {
        static constexpr fc_dtype dtypes[] = {dtype_of<Parameters>...};
        static constexpr fc_signature signature{dtype_of<Result>, dtypes, nullptr, block};
        void *memory = fc_graph_allocate(graph, sizeof(fc_function));
        if (!memory) throw std::bad_alloc();
        const auto *table =
            new (memory) fc_function{sizeof(fc_function), "map", sizeof...(Parameters),      false,
                                     &signature,          1,     const_cast<mapping *>(this)};
        return fc_apply_function(graph, table, built, sizeof...(Parameters));
    }
};

template <class Function, class Result, class... Parameters>
mapping<Function, Result, plain<Parameters>...> mapping_for(std::function<Result(Parameters...)>);

} // namespace detail

// `map([](double x, int n) { return std::ldexp(x, n); }, a, b)`. The operands must cast safely to
// the parameters. The function is copied, and must be pure: several threads may call it. What it
// throws arrives as an error of FC_ERROR_USER with the same message.
template <class Function, class... Operands> expr map(Function function, Operands &&...operands) {
    using mapping = decltype(detail::mapping_for<Function>(std::function{function}));
    static_assert(sizeof...(Operands) >= 1 && sizeof...(Operands) <= 32,
                  "map takes 1 to 32 operands");
    static_assert(mapping::arity == sizeof...(Operands),
                  "the function takes another number of operands");
    return detail::access::make(mapping{std::move(function)},
                                expr(std::forward<Operands>(operands))...);
}

// ---- Assignment ----

class target {
  public:
    target(const expr &destination, const options &how) : destination_(destination), how_(how) {}
    target(const target &) = delete;
    target &operator=(const target &) = delete;
    ~target() = default;

    void operator=(const expr &source) const {
        detail::evaluation run(how_);
        const fc_expr *destination = run.build(destination_);
        run.assign(destination, run.build(source), how_.casting);
    }
    void operator+=(const expr &x) const { *this = destination_ + x; }
    void operator-=(const expr &x) const { *this = destination_ - x; }
    void operator*=(const expr &x) const { *this = destination_ * x; }
    void operator/=(const expr &x) const { *this = destination_ / x; }

  private:
    expr destination_;
    options how_;
};

// `into(v) = x` and `into(u(range(1, -1))) += x` write where the elements lie, in one pass. The
// source stretches to the destination, and may overlap it in any way.
[[nodiscard]] inline target into(const expr &destination, const options &how = {}) {
    return {destination, how};
}

// Elements in C order, of any shape. A copy has its own, as a vector's has.
template <class T> class array {
    static_assert(dtype_of<T> != FC_NO_DTYPE, "the type has no dtype");

  public:
    array() noexcept = default;
    array(std::initializer_list<T> values)
        : array(zeros({static_cast<std::ptrdiff_t>(values.size())})) {
        std::copy(values.begin(), values.end(), data());
    }
    array(const expr &source, const options &how = {}) { assign(source, how); }
    array(const array &other) {
        if (other.elements_) assign(other);
    }
    array(array &&) noexcept = default;
    ~array() = default;

    static array zeros(const fusecast::shape &lengths) {
        array result;
        result.elements_.reset(
            checked(fc_array_zeros, nullptr, dtype_of<T>, detail::borrowed(lengths)));
        return result;
    }

    // In place if the source has this shape. Otherwise the array takes the source's shape.
    array &assign(const expr &source, const options &how = {}) {
        detail::evaluation run(how);
        const fc_expr *tree = run.build_checked(source);
        fc_shape wanted = fc_expr_shape(tree);
        handle<fc_array> fresh;
        if (!has_shape(wanted))
            fresh.reset(checked(fc_array_empty, how.context, dtype_of<T>, wanted));
        run.assign(fc_operand(run.graph(), fresh ? fresh.get() : get()), tree, how.casting);
        if (fresh) elements_ = std::move(fresh);
        return *this;
    }
    array &operator=(const expr &source) { return assign(source); }
    array &operator=(const array &other) {
        return other.elements_ ? assign(other) : *this = array();
    }
    array &operator=(array &&) noexcept = default;
    array &operator+=(const expr &x) { return into(*this) += x, *this; }
    array &operator-=(const expr &x) { return into(*this) -= x, *this; }
    array &operator*=(const expr &x) { return into(*this) *= x, *this; }
    array &operator/=(const expr &x) { return into(*this) /= x, *this; }

    template <class... Indices> expr operator()(Indices... indices) {
        return expr(*this)(indices...);
    }
    template <class... Indices> expr operator()(Indices... indices) const {
        return expr(*this)(indices...);
    }

    // Null for an array that has not been given a value, which is no operand.
    const fc_array *get() const noexcept { return elements_.get(); }
    fusecast::shape shape() const {
        return elements_ ? detail::copied(fc_array_shape(get())) : fusecast::shape{0};
    }
    std::size_t size() const noexcept {
        return elements_ ? static_cast<std::size_t>(fc_shape_size(fc_array_shape(get()))) : 0;
    }
    T *data() noexcept { return elements_ ? static_cast<T *>(fc_array_data(get())) : nullptr; }
    const T *data() const noexcept { return const_cast<array *>(this)->data(); }
    // By position in C order.
    T &operator[](std::size_t i) noexcept { return data()[i]; }
    const T &operator[](std::size_t i) const noexcept { return data()[i]; }
    T *begin() noexcept { return data(); }
    T *end() noexcept { return data() + size(); }
    const T *begin() const noexcept { return data(); }
    const T *end() const noexcept { return data() + size(); }

  private:
    bool has_shape(fc_shape wanted) const {
        if (!elements_) return false;
        fc_shape own = fc_array_shape(get());
        return std::equal(own.lengths, own.lengths + own.rank, wanted.lengths,
                          wanted.lengths + wanted.rank);
    }

    handle<fc_array> elements_;
};

} // namespace fusecast

#endif
