using DryadNet.Operators;
using DryadNet.Storage;

namespace DryadNet.Execution;

/// <summary>Refuses options that make no sense, when a context is made.</summary>
internal static class OptionChecks
{
    private const int MostSlots = 4096;

    /// <summary>The options, or the defaults for null.</summary>
    public static DryadOptions Validate(DryadOptions? options)
    {
        options ??= new();
        Require(
            options.Parallelism is null or (>= 1 and <= MostSlots),
            "Parallelism must be from 1 to 4096, or null for the number of cores."
        );
        Require(
            options.Name is null || QueryNames.IsValid(options.Name),
            "Name must have 1 to 200 characters and not be blank, or be null for the program's name."
        );
        Require(options.MemoryBytes is null or > 0, "MemoryBytes must be positive, or null for half of what the process may use.");
        Require(options.PartitionBytes is null or > 0, "PartitionBytes must be positive, or null to have it chosen from the input.");
        Require(options.MaxAttempts >= 1, "MaxAttempts must be at least 1.");
        Require(
            options.Compression is >= ChannelCompression.Auto and <= ChannelCompression.Zstd,
            "Compression must be one of ChannelCompression's values."
        );
        if (options.ScratchDirectory is { } scratch && string.IsNullOrWhiteSpace(scratch))
        {
            throw new ArgumentException(
                "ScratchDirectory must name a folder, or be null for the system's temporary folder.",
                nameof(options)
            );
        }

        SpeculationOptions speculation =
            options.Speculation ?? throw new ArgumentException("Speculation must not be null; its Policy can be None.", nameof(options));
        Require(
            speculation.Policy is >= SpeculationPolicy.Late and <= SpeculationPolicy.ProgressThreshold,
            "Speculation.Policy must be one of SpeculationPolicy's values."
        );
        Require(speculation.Cap is >= 0 and <= 1, "Speculation.Cap must be from 0 to 1.");
        Require(speculation.SlowNodeThreshold is >= 0 and <= 1, "Speculation.SlowNodeThreshold must be from 0 to 1.");
        Require(speculation.SlowTaskThreshold is >= 0 and <= 1, "Speculation.SlowTaskThreshold must be from 0 to 1.");
        Require(speculation.MinRuntime is not { Ticks: < 0 }, "Speculation.MinRuntime must not be negative.");
        _ = StoreSettings.Of(options);
        return options;

        // A message begins with the option's name.
        static void Require(bool holds, string message)
        {
            if (!holds)
            {
                throw new ArgumentOutOfRangeException($"options.{message[..message.IndexOf(' ')]}", message);
            }
        }
    }
}
