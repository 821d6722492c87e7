#include "pipeline/pump.hpp"

#include <atomic>

#include "base/fail.hpp"

namespace rowhaul {
namespace {

/// Tells the observer how long a mean reader and a mean writer wait for each other.
struct WaitTimer {
    void wait(Side awaited, const std::function<void()>& waiting) const {
        const auto started = std::chrono::steady_clock::now();
        waiting();
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - started;
        awaited == Side::source ? observer.waited(took.count() / static_cast<double>(writers), 0)
                                : observer.waited(0, took.count() / static_cast<double>(readers));
    }

    Observer& observer;
    std::size_t readers;
    std::size_t writers;
};

/// Bounded in bytes. An empty queue takes a segment of any size.
class SegmentQueue {
public:
    SegmentQueue(Sessions& sessions, std::size_t capacity, std::size_t producers, WaitTimer timer)
        : sessions_(sessions), timer_(timer), capacity_(capacity), producers_(producers) {}

    void push(Segment segment) {
        std::unique_lock lock(mutex_);
        timer_.wait(Side::target, [&] {
            changed_.wait(lock, sessions_.token(),
                          [&] { return waiting_.empty() || bytes_ + segment.bytes <= capacity_; });
        });
        sessions_.check();
        bytes_ += segment.bytes;
        waiting_.push_back(std::move(segment));
        changed_.notify_all();
    }

    /// Nothing once all producers have left.
    std::optional<Segment> pop(const std::function<void()>& pause = {}) {
        std::unique_lock lock(mutex_);
        const auto is_ready = [&] { return !waiting_.empty() || producers_ == 0; };
        timer_.wait(Side::source, [&] {
            if (pause &&
                !changed_.wait_for(lock, sessions_.token(), std::chrono::seconds(2), is_ready)) {
                lock.unlock();
                sessions_.check();
                pause();
                lock.lock();
            }
            changed_.wait(lock, sessions_.token(), is_ready);
        });
        sessions_.check();
        if (waiting_.empty()) return std::nullopt;
        Segment segment = std::move(waiting_.front());
        waiting_.pop_front();
        bytes_ -= segment.bytes;
        changed_.notify_all();
        return segment;
    }

    void leave() {
        const std::scoped_lock lock(mutex_);
        if (--producers_ == 0) all_read_ = std::chrono::steady_clock::now();
        changed_.notify_all();
    }

    /// Once all is read, the run waits for the target alone.
    void report_last_wait() const {
        if (!all_read_) return;
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - *all_read_;
        timer_.observer.waited(0, took.count());
    }

private:
    Sessions& sessions_;
    WaitTimer timer_;
    std::size_t capacity_;
    std::size_t producers_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Segment> waiting_;
    std::size_t bytes_ = 0;
    std::optional<std::chrono::steady_clock::time_point> all_read_;
};

void read_chunk(Run& run, const ChunkTask& task, Source& source, std::uint64_t segment_rows,
                SegmentQueue& queue) {
    run.observer.entered(task.table->number, Stage::loading);
    SegmentReader reader(run, *task.table, task.chunk, source);
    for (const KeptRows& part : task.kept) {
        while (!reader.ended() && reader.position() < part.first)
            queue.push(reader.next(part.first - reader.position()));
        const Segment kept = reader.pass_over(part.digest.rows);
        if (kept.digest != part.digest)
            fail(ErrorKind::transient, "the rows came in another order than a moment before");
        count_segment(run, kept, true);
    }
    while (!reader.ended()) queue.push(reader.next(segment_rows));
}

void write_segment(Run& run, const Pump& pump, std::size_t writer, const Segment& segment) {
    segment.table->doing("writing the target", [&] { pump.write(writer, segment); });
    count_segment(run, segment, false);
}

}  // namespace

std::vector<ChunkTask> all_chunks(TableRun& table) {
    std::vector<ChunkTask> tasks;
    while (tasks.size() < table.split.chunks()) tasks.push_back({&table, tasks.size()});
    return tasks;
}

void pump_rows(Run& run, std::span<const ChunkTask> tasks, const Pump& pump) {
    const std::size_t readers = std::min(pump.readers.size(), tasks.size());
    const std::size_t lanes = pump.keeps_lanes && readers == pump.writers ? readers : 1;
    std::deque<SegmentQueue> queues;
    while (queues.size() < lanes)
        queues.emplace_back(run.sessions, pump.writers / lanes * run.budget.segment_bytes,
                            readers / lanes, WaitTimer{run.observer, readers, pump.writers});
    std::atomic<std::size_t> next = 0;
    run.sessions.in_parallel(readers + pump.writers, [&](std::size_t thread) {
        SegmentQueue& queue = queues[thread % lanes];
        if (thread >= readers) {
            const auto pause =
                pump.pause ? std::function<void()>([&] { pump.pause(thread - readers); }) : nullptr;
            while (const auto segment = queue.pop(pause))
                write_segment(run, pump, thread - readers, *segment);
            return;
        }
        for (std::size_t task = next++; task < tasks.size(); task = next++) {
            tasks[task].table->doing("reading the source", [&] {
                read_chunk(run, tasks[task], *pump.readers[thread], pump.segment_rows, queue);
            });
        }
        queue.leave();
    });
    queues[0].report_last_wait();
}

void visit_chunks(Run& run, const Sources& readers, const Table& table, const Scan& rows,
                  const ChunkVisit& visit) {
    const Split split =
        readers.size() > 1 ? split_in_any_order(*readers[0], table, rows, "", run.budget) : Split();
    run.sessions.for_each(split.chunks(), readers, [&](std::size_t chunk, Source& reader) {
        visit(reader, rows.chunk(split, chunk));
    });
}

std::size_t lead_bytes(const Budget& budget) {
    return 2 * budget.segment_bytes;
}

void pump_rows_in_order(Run& run, std::span<const ChunkTask> tasks, const Pump& pump) {
    const std::size_t readers = std::min(pump.readers.size(), tasks.size());
    // The readers take turns at the chunks, and each has a queue of its own.
    std::deque<SegmentQueue> queues;
    while (queues.size() < readers)
        queues.emplace_back(run.sessions, lead_bytes(run.budget), 1,
                            WaitTimer{run.observer, readers, 1});
    const auto read = [&](const ChunkTask& task, std::size_t thread) {
        run.observer.entered(task.table->number, Stage::loading);
        SegmentReader reader(run, *task.table, task.chunk, *pump.readers[thread]);
        // An empty chunk too has a segment that ends it.
        do {
            queues[thread].push(reader.next(pump.segment_rows));
        } while (!reader.ended());
    };
    run.sessions.in_parallel(readers + 1, [&](std::size_t thread) {
        if (thread < readers) {
            for (std::size_t task = thread; task < tasks.size(); task += readers)
                tasks[task].table->doing("reading the source", [&] { read(tasks[task], thread); });
            return;
        }
        for (std::size_t task = 0; task < tasks.size();) {
            const Segment segment = queues[task % readers].pop().value();
            write_segment(run, pump, 0, segment);
            if (segment.ends_chunk) ++task;
        }
    });
}

}  // namespace rowhaul
