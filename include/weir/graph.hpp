// weir/graph.hpp: jobs with dependencies, built once and run many times.
#ifndef WEIR_GRAPH_HPP
#define WEIR_GRAPH_HPP

#include "task_options.hpp"
#include "wait.hpp"

#include <forward_list>

namespace weir
{

// Names a node of the graph that made it.
class node
{
  public:
    // As weir_graph_add would give it.
    int number() const noexcept
    {
        return number_;
    }

  private:
    friend class graph;
    friend class node_options;

    node(const weir_graph *graph, int number) noexcept : graph_(graph), number_(number)
    {
    }

    const weir_graph *graph_;
    int number_;
};

// Each setter stands for the field of weir_node_spec that has its name.
class node_options
{
  public:
    node_options &name(std::string text)
    {
        name_ = std::move(text);
        return *this;
    }
    node_options &on_caller(bool stays = true) noexcept
    {
        on_caller_ = stays;
        return *this;
    }

    // Each is a node, or a range of nodes.
    template <class... Nodes> node_options &after(const Nodes &...earlier)
    {
        (add_earlier(earlier), ...);
        return *this;
    }

    template <class... Objects> node_options &reads(const Objects *...addresses)
    {
        (uses_.add({addresses, false}), ...);
        return *this;
    }

    template <class... Objects> node_options &writes(const Objects *...addresses)
    {
        (uses_.add({addresses, true}), ...);
        return *this;
    }

  private:
    friend class graph;

    void add_earlier(const node &earlier)
    {
        mixes_graphs_ |= graph_ && graph_ != earlier.graph_;
        graph_ = earlier.graph_;
        after_.add(earlier.number_);
    }

    template <class Range> void add_earlier(const Range &range)
    {
        for (const node &earlier : range)
            add_earlier(earlier);
    }

    std::string name_;
    detail::short_list<int> after_;
    detail::short_list<weir_use> uses_;
    const weir_graph *graph_ = nullptr;
    bool on_caller_ = false, mixes_graphs_ = false;
};

// Each setter stands for the field of weir_graph_options that has its name.
class graph_options
{
  public:
    graph_options &pool(const weir::pool &where) noexcept
    {
        native_.pool = where.native();
        return *this;
    }
    graph_options &limit(int most) noexcept
    {
        native_.limit = most;
        return *this;
    }
    graph_options &keep_going(bool keeps = true) noexcept
    {
        native_.keep_going = keeps;
        return *this;
    }
    graph_options &timeout(duration length) noexcept
    {
        native_.timeout = length.native_field();
        return *this;
    }
    graph_options &token(const weir::token &canceller) noexcept
    {
        native_.token = canceller.native();
        return *this;
    }

  private:
    friend class graph;
    weir_graph_options native_{};
};

// It owns its nodes' callables, and calls each once in a run.
class graph
{
  public:
    graph()
    {
        check(weir_graph_create(&graph_), "weir::graph");
    }

    graph(const graph &) = delete;
    graph &operator=(const graph &) = delete;

    ~graph()
    {
        weir_graph_destroy(graph_);
        if (is_running_) // only exit() gets this far, and the nodes go on
            detail::keep_for_ever(std::make_shared<decltype(jobs_)>(std::move(jobs_)), graph_);
    }

    template <class Fn> node add(Fn &&fn)
    {
        return add({}, std::forward<Fn>(fn));
    }

    // If it throws, the graph is as it was.
    template <class Fn> node add(const node_options &options, Fn &&fn)
    {
        using body = job<std::decay_t<Fn>>;
        if (options.mixes_graphs_ || (options.graph_ && options.graph_ != graph_))
            detail::throw_status(-EINVAL, "weir::graph::add: a node of another graph");
        std::forward_list<owned_job> added;
        added.emplace_front(nullptr, body::destroy);
        added.front().reset(new body{std::forward<Fn>(fn), failed_});
        weir_node_spec spec{};
        spec.fn = body::run;
        spec.arg = added.front().get();
        int number = add_natively(spec, options);
        std::lock_guard<std::mutex> held(jobs_lock_);
        jobs_.splice_after(jobs_.before_begin(), added);
        return {graph_, number};
    }

    // The first exception cancels the other nodes, and is rethrown once all have ended. The graph
    // can then be run again.
    void run(const graph_options &options = {})
    {
        // A run that is refused must not take the exception of the one in progress.
        if (is_running_.exchange(true))
            detail::throw_status(-EBUSY, "weir::graph::run");
        int status = weir_graph_run(graph_, &options.native_);
        std::exception_ptr exception = failed_.take();
        is_running_.store(false, std::memory_order_release); // pairs with the exchange
        if (exception)
            std::rethrow_exception(exception);
        check(status, "weir::graph::run");
    }

    void write(std::FILE *out)
    {
        check(weir_graph_write(graph_, out), "weir::graph::write");
    }

    // Add nodes through this if you like, but run the graph only through `run`.
    weir_graph *native() const noexcept
    {
        return graph_;
    }

  private:
    using owned_job = std::unique_ptr<void, void (*)(void *) noexcept>;

    template <class Fn> struct job {
        Fn fn;
        detail::failure &failed;

        static int run(void *arg) noexcept
        {
            job &self = *static_cast<job *>(arg);
            return self.failed.guard([&self] {
                static_cast<void>(self.fn());
                return 0;
            });
        }

        static void destroy(void *arg) noexcept
        {
            delete static_cast<job *>(arg);
        }
    };

    int add_natively(weir_node_spec spec, const node_options &options)
    {
        spec.name = options.name_.empty() ? nullptr : options.name_.c_str();
        spec.after = options.after_.data();
        spec.after_count = options.after_.count();
        spec.uses = options.uses_.data();
        spec.use_count = options.uses_.count();
        spec.on_caller = options.on_caller_;
        int number = weir_graph_add(graph_, &spec);
        check(number < 0 ? number : 0, "weir::graph::add");
        return number;
    }

    weir_graph *graph_ = nullptr;
    detail::failure failed_;
    std::atomic<bool> is_running_{false};
    std::mutex jobs_lock_; // never held across a wait
    std::forward_list<owned_job> jobs_;
};

} // namespace weir

#endif
