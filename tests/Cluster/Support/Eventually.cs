using System.Diagnostics;

// Most tests wait more than they compute, but many at once would starve each other's heartbeats.
[assembly: CollectionBehavior(MaxParallelThreads = 3)]

namespace DryadNet.Cluster.Tests;

/// <summary>Waits for what other processes do. The limit only turns a hang into a failure.</summary>
internal static class Eventually
{
    public static TimeSpan Patience { get; } = TimeSpan.FromMinutes(3);

    public static void Holds(Func<bool> condition, string what)
    {
        for (var clock = Stopwatch.StartNew(); !condition(); Thread.Sleep(50))
        {
            Assert.True(clock.Elapsed < Patience, $"Gave up waiting for {what}.");
        }
    }

    /// <summary>Removes a folder of logs, which the recorder's thread may still be trimming.</summary>
    public static void Remove(TempFolder folder) =>
        Holds(() => Record.Exception(folder.Dispose) is not IOException or DirectoryNotFoundException, "the logs to go");

    /// <summary>The workers on which so many vertices have been held.</summary>
    public static string[] WaitForHeld(this Gate gate, int count)
    {
        Holds(() => gate.Marks(Gate.Held).Length >= count, $"{count} vertices at the gate");
        return gate.Marks(Gate.Held);
    }

    /// <summary>Runs a query on a thread of its own, so that the test can meddle while it runs.</summary>
    public static Task<T> Start<T>(Func<T> query) =>
        Task.Factory.StartNew(query, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    public static T Outcome<T>(this Task<T> query) => query.WaitAsync(Patience).GetAwaiter().GetResult();
}
