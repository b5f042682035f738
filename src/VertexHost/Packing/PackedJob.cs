using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>A job's <see cref="JobSurroundings"/> as another process gets them. The statics lie among the captured values.</summary>
/// <param name="Process">The bytes of the <see cref="ProcessSettings"/>.</param>
/// <param name="Culture">The bytes of its <see cref="CultureFormats"/>.</param>
/// <param name="UICulture">Likewise.</param>
/// <param name="OtherCultures">Likewise, by their ids as shared instances.</param>
/// <param name="Counters">Their names.</param>
/// <param name="Slot">The captured value that the surroundings are, or -1.</param>
/// <param name="Groups">How many of the captured values after it are the bytes of a <see cref="StaticGroup"/>.</param>
internal sealed record PackedSurroundings(
    byte[] Process,
    byte[] Culture,
    byte[] UICulture,
    Dictionary<long, byte[]> OtherCultures,
    string[] Counters,
    int Slot,
    int Groups
);

/// <summary>A job's captured values and surroundings, ready to be written for a worker or a replay.</summary>
internal sealed class PackedJob
{
    public PackedJob(IReadOnlyList<object?> captures)
    {
        JobSurroundings? given = JobSurroundings.Among(captures);
        JobSurroundings surroundings = given ?? new();
        int slot = given is null ? -1 : captures.Index().First(captured => captured.Item == given).Index;
        List<(StaticValue[] Values, byte[] Bytes)> groups = StaticGroup.Pack([.. surroundings.Statics, .. surroundings.PerThread]);
        byte[] process = Codec.Serialize(ProcessSettings.Here());

        // The ids of the other cultures must exist before the captured values are written.
        Surroundings = Codec.Serialize(
            new PackedSurroundings(
                process,
                CultureFormats.Write(surroundings.Culture),
                CultureFormats.Write(surroundings.UICulture),
                surroundings.OtherCultures.ToDictionary(SharedInstances.Share, CultureFormats.Write),
                [.. surroundings.Counters],
                slot,
                groups.Count
            )
        );
        Captures =
            slot < 0 ? [.. captures] : [.. captures.Take(slot), null, .. groups.Select(group => group.Bytes), .. captures.Skip(slot + 1)];
        ProcessState = new() { [nameof(ProcessSettings)] = BlobId.Of(process) };
        foreach ((StaticValue[] values, byte[] bytes) in groups)
        {
            var content = BlobId.Of(bytes);
            values.Where(value => !value.Place.IsPerThread).ToList().ForEach(value => ProcessState[value.Place.Key] = content);
        }
    }

    /// <summary>The bytes of its <see cref="PackedSurroundings"/>.</summary>
    public byte[] Surroundings { get; }

    /// <summary>What is to be written for each slot.</summary>
    public object?[] Captures { get; }

    public Dictionary<string, BlobId> ProcessState { get; }

    /// <summary>Why a job's values must not be kept on a disk for replay, or null if they may.</summary>
    public static string? KitRefusal(IReadOnlyList<object?> captures) =>
        ValuesOf(captures).Any(Shipping.HoldsConfiguration)
            ? "its code uses a configuration or options, which may hold secrets. Copy the settings that it needs into variables."
            : null;

    /// <summary>All objects that would travel, and the classes whose statics would.</summary>
    public static IEnumerable<object?> ValuesOf(IReadOnlyList<object?> captures) =>
        captures.SelectMany(captured =>
            captured is JobSurroundings surroundings
                ? surroundings
                    .Statics.Concat(surroundings.PerThread)
                    .SelectMany(held => (object?[])[held.Value, held.Place.Member.DeclaringType])
                : [captured]
        );
}
