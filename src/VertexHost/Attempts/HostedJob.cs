using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>
/// One job in a vertex host. Its code and values are loaded by its first attempt, which fails if they cannot be. Thread-safe.
/// </summary>
internal sealed class HostedJob(
    JobPackage package,
    ConfigureHost host,
    MemoryAccount channelMemory,
    VertexAssemblies assemblies,
    WorkerLocalScope workerLocals
) : IDisposable
{
    private readonly Lock _gate = new();
    private readonly List<JobEnvironment> _environments = [];
    private readonly Dictionary<(StageId Stage, int Input), OutputId[]> _broadcasts = [];
    private VertexAssembly? _code;
    private UnpackedJob? _unpacked;

    public ChannelCompression Compression => package.Settings.Compression;

    /// <summary>Gives the process and the calling thread the job's surroundings.</summary>
    public (JobEnvironment Environment, Assembly? Code) Prepare(AttemptSpec spec)
    {
        lock (_gate)
        {
            (_unpacked ??= Load()).Enter();
            if (ReadsOtherBroadcasts(spec) || _environments.Count == 0)
            {
                _environments.Add(
                    new JobEnvironment
                    {
                        JobId = package.Id,
                        Settings = package.Settings,
                        Captures = _unpacked.Captures,
                        ChannelMemory = channelMemory,
                        SlotMemoryBytes = host.SlotMemoryBytes,
                        ScratchDirectory = host.ScratchDirectory,
                        Slots = package.Slots,
                        IsDistributed = true,
                    }
                );
            }

            return (_environments[^1], _code?.Assembly);
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _environments.ForEach(environment => environment.Dispose());
        }
    }

    /// <summary>
    /// Whether a whole input was recomputed, perhaps with other rows, so that the tables built from it must not be shared on.
    /// </summary>
    private bool ReadsOtherBroadcasts(AttemptSpec spec)
    {
        bool differs = false;
        foreach ((int index, InputSpec input) in spec.Inputs.Index().Where(input => input.Item.IsWhole))
        {
            OutputId[] outputs = Array.ConvertAll(input.Outputs, location => location.Output);
            differs |= _broadcasts.TryGetValue((spec.Stage, index), out OutputId[]? before) && !before.SequenceEqual(outputs);
            _broadcasts[(spec.Stage, index)] = outputs;
        }

        return differs;
    }

    private UnpackedJob Load()
    {
        string culture = package.Settings.Culture;
        if (Collation.Fingerprint(culture) != package.Collation)
        {
            throw new DryadException(
                $"This worker sorts strings in the culture '{culture}' differently from the client, so its answers could differ. "
                    + "Install the same version of ICU on both, or run the client with DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1."
            );
        }

        _code = package.Code is { } code ? assemblies.Load(code, Read) : null;
        var job = new UnpackedJob(
            package.Surroundings,
            package.Captures.Length,
            slot => package.Captures[slot] is { Blob: { } blob } ? Read(blob) : package.Captures[slot].Bytes
        );
        Array.ForEach(job.Captures, workerLocals.Track);
        return job;
    }

    private byte[] Read(BlobId blob)
    {
        string path = Path.Combine(host.BlobDirectory, blob.Hash);
        byte[] bytes = File.ReadAllBytes(path);
        if (BlobId.Of(bytes) == blob)
        {
            return bytes;
        }

        // The daemon fetches it again for the next attempt.
        File.Delete(path);
        throw new DryadException($"The shipped file '{path}' was damaged, and has been removed.");
    }
}
