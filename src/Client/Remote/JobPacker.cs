using System.Reflection;
using DryadNet.Execution;
using DryadNet.Protocol;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>Turns a compiled job into what travels: names of blobs, and a way to read each in case the head lacks it.</summary>
internal sealed class JobPacker(ProgramFiles program)
{
    private const int MostInlineBytes = 16 << 10;

    public (JobPackage Package, Dictionary<BlobId, Func<Stream>> Blobs) Pack(JobSubmission job, Capacity capacity)
    {
        Dictionary<BlobId, Func<Stream>> blobs = [];
        var packed = new PackedJob(job.Captures);
        IEnumerable<Assembly> used = PackedJob
            .ValuesOf(job.Captures)
            .SelectMany(Shipping.AssembliesOf)
            .Concat(job.Code?.References ?? [])
            .Where(assembly => assembly != job.Code?.Loaded);
        ProgramFile[] files = program.Covering(used, capacity.Platforms);
        foreach (ProgramFile file in files)
        {
            blobs[file.Shipped.Content] = () => File.OpenRead(file.Path);
        }

        var package = new JobPackage
        {
            Id = job.Id,
            Program = AppDomain.CurrentDomain.FriendlyName,
            SubmittedProgram = ClusterVariables.Get(ClusterVariables.Program),
            Settings = job.Plan.Settings,
            Slots = capacity.Slots,
            Files = Array.ConvertAll(files, file => file.Shipped),
            Code = job.Code is { } code ? Add(code.Image) : null,
            Captures =
            [
                .. packed
                    .Captures.Select(Codec.Serialize)
                    .Select(bytes =>
                        bytes.Length <= MostInlineBytes ? new ShippedValue(bytes, null) : new ShippedValue(default, Add(bytes))
                    )
                    .Zip(
                        Credentials.Withhold(packed.Captures),
                        (value, withheld) => withheld is null ? value : value with { WithoutCredentials = Codec.Serialize(withheld) }
                    ),
            ],
            KitRefusal = PackedJob.KitRefusal(job.Captures),
            Runtime = Environment.Version.Major,
            IsGlobalizationInvariant = Collation.IsInvariant,
            Collation = Collation.Fingerprint(job.Plan.Settings.Culture),
            Surroundings = packed.Surroundings,
            ProcessState = packed.ProcessState,
        };
        return (package, blobs);

        BlobId Add(ReadOnlyMemory<byte> bytes)
        {
            var id = BlobId.Of(bytes.Span);
            blobs[id] = () => new MemoryStream(bytes.ToArray(), writable: false);
            return id;
        }
    }
}
