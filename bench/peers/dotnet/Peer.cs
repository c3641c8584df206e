// .NET's Parallel class. The sizes are those of bench/harness.
// Each workload first runs untimed, so that the JIT compiler has done its best by the timed run.
using System.Diagnostics;
using System.Globalization;

namespace Bench;

static class Peer
{
    const int EmptySample = 1 << 16;

    static readonly double Scale = double.Parse(
        Environment.GetEnvironmentVariable("BENCH_SCALE") ?? "1", CultureInfo.InvariantCulture);
    static readonly ParallelOptions Options = new();
    static int counted;

    static int Scaled(int count) => (int)Math.Max(1, Math.Round(count * Scale));

    static void Report(string metric, double value, string unit) =>
        Console.WriteLine($"{metric} {value} {unit}");

    static void Verify(bool condition)
    {
        if (!condition)
            throw new InvalidOperationException("a result is wrong");
    }

    // Returns the last run's milliseconds, on the clock and of CPU.
    static (double Wall, double Cpu) Time(Action run)
    {
        for (var warming = Stopwatch.StartNew(); warming.ElapsedMilliseconds < Scaled(400);)
            run();
        counted = 0;
        var cpu = Process.GetCurrentProcess().TotalProcessorTime;
        var watch = Stopwatch.StartNew();
        run();
        return (watch.Elapsed.TotalMilliseconds,
            (Process.GetCurrentProcess().TotalProcessorTime - cpu).TotalMilliseconds);
    }

    static int Empty()
    {
        int count = Scaled(100_000_000);
        var (wall, _) = Time(() => Parallel.For(0, count, Options, static index =>
        {
            if (index % EmptySample == 0)
                Interlocked.Increment(ref counted);
        }));
        Verify(counted == (count + EmptySample - 1) / EmptySample);
        Report("time", wall * 1e6 / count, "ns/index");
        return count;
    }

    static long SkewSteps(long index) => index * index / 16_000;

    static int Skew()
    {
        int count = (int)Math.Round(20_000 * Math.Cbrt(Scale));
        double[] results = [];
        var (wall, _) = Time(() =>
        {
            results = new double[count];
            Parallel.For(0, count, Options, index =>
            {
                double value = index;
                for (long step = SkewSteps(index); step > 0; step--)
                    value = value * 0.9999 + 1;
                results[index] = value;
            });
        });
        for (int i = 0; i < count; i++)
            Verify(Math.Abs(results[i] - (1e4 + (i - 1e4) * Math.Pow(0.9999, SkewSteps(i)))) < 1e-4);
        Report("time", wall, "ms");
        return count;
    }

    static int Governor()
    {
        int count = Scaled(100_000);
        var limit = new ParallelOptions { MaxDegreeOfParallelism = 1000 };
        var (wall, cpu) = Time(() => Parallel.ForAsync(0, count, limit, static async (_, _) =>
        {
            await Task.Delay(1, CancellationToken.None);
            Interlocked.Increment(ref counted);
        }).Wait());
        Verify(counted == count);
        Report("time", wall, "ms");
        Report("cpu", cpu, "ms");
        return count;
    }

    static int Main(string[] arguments)
    {
        Func<int>? workload = arguments switch
        {
            ["loop_empty", _] => Empty,
            ["loop_skew", _] => Skew,
            ["governor", _] => Governor,
            _ => null,
        };
        if (workload is null || !int.TryParse(arguments[1], out int workers) || workers < 1)
        {
            Console.Error.WriteLine("usage: dotnet loop_empty|loop_skew|governor WORKERS");
            return 2;
        }
        Options.MaxDegreeOfParallelism = workers;
        Verify(ThreadPool.SetMinThreads(workers, 1) && ThreadPool.SetMaxThreads(workers, 1));
        Report("work", workload(), "operations");
        Report("memory", Process.GetCurrentProcess().PeakWorkingSet64 / 1048576.0, "MiB");
        return 0;
    }
}
