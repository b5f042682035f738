using System.Globalization;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>For using sources and sinks on the calling thread, outside the engine.</summary>
internal static class LoneContext
{
    private const long DefaultMemoryBytes = 256L << 20;

    /// <summary>The caller disposes its job.</summary>
    public static VertexContext Create(string jobId, DryadOptions options, CancellationToken cancellation) =>
        new()
        {
            Job = new JobEnvironment
            {
                JobId = jobId,
                Settings = new JobSettings { PartitionBytes = options.PartitionBytes, Culture = CultureInfo.CurrentCulture.Name },
                Captures = StoreSettings.Of(options).AddTo([]),
                ChannelMemory = new MemoryAccount(options.MemoryBytes ?? DefaultMemoryBytes),
                SlotMemoryBytes = options.MemoryBytes ?? DefaultMemoryBytes,
                ScratchDirectory = options.ScratchDirectory ?? Path.GetTempPath(),
                Slots = 1,
            },
            AttemptName = "debug",
            FirstPartition = 0,
            PartitionCount = 1,
            Inputs = [],
            Cancellation = cancellation,
        };
}
