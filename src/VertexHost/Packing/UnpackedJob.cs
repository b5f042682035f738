using System.Globalization;
using System.Reflection;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// What a <see cref="PackedJob"/> becomes in a vertex host or a replay. The process has one set of statics, so <see cref="Enter"/> puts the
/// job's there before each attempt. The worker daemon keeps attempts whose jobs need different ones from running in one process at once.
/// </summary>
internal sealed class UnpackedJob
{
    // What each static has now, by its key. Work that a job left there, such as a filled cache, stays while the client's value does.
    private static readonly Dictionary<string, Setting> Installed = [];

    private readonly List<Setting> _settings = [];
    private readonly CultureInfo _culture;

    /// <param name="surroundings">The bytes of its <see cref="PackedSurroundings"/>.</param>
    /// <param name="count">The number of captured values.</param>
    /// <param name="read">Gives the bytes of one.</param>
    public UnpackedJob(ReadOnlyMemory<byte> surroundings, int count, Func<int, ReadOnlyMemory<byte>> read)
    {
        var packed = Codec.Deserialize<PackedSurroundings>(surroundings);

        // Before any value loads, since a sorted collection is rebuilt by its comparer, which may go by the culture or by a static.
        CultureInfo.CurrentCulture = _culture = CultureFormats.Read(packed.Culture);
        CultureInfo uiCulture = CultureInfo.CurrentUICulture = CultureFormats.Read(packed.UICulture);
        List<CultureInfo> others = [];
        foreach ((long id, byte[] formats) in packed.OtherCultures)
        {
            others.Add(CultureFormats.Read(formats));
            SharedInstances.Adopt(id, others[^1]);
        }

        Add(packed.Process, bytes => new Setting([nameof(ProcessSettings)], [], Codec.Deserialize<ProcessSettings>(bytes).Install));
        for (int group = 1; group <= packed.Groups; group++)
        {
            Add((byte[])Codec.Deserialize<object>(read(packed.Slot + group)), ReadStatics);
        }

        StaticValue[] statics = [.. _settings.SelectMany(setting => setting.Values)];
        var job = new JobSurroundings
        {
            Culture = _culture,
            UICulture = uiCulture,
            PerThread = [.. statics.Where(value => value.Place.IsPerThread)],
            OtherCultures = others,
            Counters = packed.Counters,
            WorkerLocals = statics,
        };
        Captures =
        [
            .. Enumerable
                .Range(0, count)
                .Where(slot => slot <= packed.Slot || slot > packed.Slot + packed.Groups)
                .Select(slot => slot == packed.Slot ? job : Codec.Deserialize<object?>(read(slot))),
        ];
    }

    public object?[] Captures { get; }

    /// <summary>Gives the process the job's statics, time zone and switches, and the calling thread its culture.</summary>
    public void Enter()
    {
        CultureInfo.CurrentCulture = _culture;
        lock (Installed)
        {
            _settings.ForEach(Install);
        }
    }

    private static Setting ReadStatics(byte[] bytes)
    {
        (StaticValue[] values, Dictionary<long, object> shared) = StaticGroup.Read(bytes);
        StaticValue[] ofProcess = [.. values.Where(value => !value.Place.IsPerThread)];
        return new Setting(
            [.. ofProcess.Select(value => value.Place.Key)],
            values,
            () =>
            {
                Array.ForEach(ofProcess, Set);
                shared.ToList().ForEach(instance => SharedInstances.Adopt(instance.Key, instance.Value));
            }
        );
    }

    private static void Set(StaticValue value)
    {
        try
        {
            if (value.Value is HandleSettings settings)
            {
                settings.ApplyTo(value.Place.Get());
            }
            else
            {
                value.Place.Set(value.Value is WorkerLog log ? log.Open() : value.Value);
            }
        }
        catch (Exception error)
            when (error is TypeInitializationException or TargetInvocationException { InnerException: TypeInitializationException })
        {
            // The job may never come to use the class. If it does, it gets the same exception.
        }
    }

    private static void Install(Setting setting)
    {
        if (
            setting.Keys.Length == 0
            || !Array.TrueForAll(setting.Keys, key => Installed.GetValueOrDefault(key)?.Content == setting.Content)
        )
        {
            setting.Apply();
            Array.ForEach(setting.Keys, key => Installed[key] = setting);
        }
    }

    private void Add(byte[] bytes, Func<byte[], Setting> read)
    {
        var content = BlobId.Of(bytes);
        lock (Installed)
        {
            _settings.Add(Installed.Values.FirstOrDefault(known => known.Content == content) ?? read(bytes) with { Content = content });
            Install(_settings[^1]);
        }
    }

    /// <summary>Some of the process's state, which is set as a whole.</summary>
    private sealed record Setting(string[] Keys, StaticValue[] Values, Action Apply)
    {
        public BlobId? Content { get; init; }
    }
}
