using System.Net;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Remote;
using DryadNet.Vertex;
using Grpc.Core;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Cluster.Tests;

/// <summary>Parts of the daemons, in this process.</summary>
public sealed class PartsTests : IDisposable
{
    private static readonly JobPackage Package = new()
    {
        Id = "job",
        Program = "test",
        Settings = new JobSettings { Culture = "de-DE" },
        Slots = 1,
        Files = [],
        Code = null,
        Captures = [],
        Runtime = Environment.Version.Major,
        IsGlobalizationInvariant = false,
        Collation = Collation.Fingerprint("sv-SE"),
    };

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public async Task OneWorker_TakesOver100StreamsAtOnce_AndServesOnlyItsOwnMembership()
    {
        const int streams = 150;
        (ClusterToken token, Guid membership) = (ClusterToken.Generate(), Guid.NewGuid());
        using var outputs = new WorkerOutputs(_folder["outputs"], 0);
        var channels = new ChannelServer(id => id == membership ? outputs : null);
        await using WebServer server = await RpcServer.StartAsync(
            new IPEndPoint(IPAddress.Loopback, 0),
            null,
            token,
            channels.Map,
            NullLoggerFactory.Instance
        );
        var peer = new Peer($"http://127.0.0.1:{server.Port}", null, membership);
        using var worker = new Connection(ServerAddress.OfWorker(peer, token));
        AsyncClientStreamingCall<StoreFrame, Empty>[] calls =
        [
            .. Enumerable.Range(0, streams).Select(_ => worker.Write(WorkerMethods.Store, default)),
        ];

        await Task.WhenAll(
                calls.Select((call, i) => call.RequestStream.WriteAsync(new(membership, new(0, i), new(new[] { (byte)i }, true))))
            )
            .WaitAsync(Eventually.Patience);
        Eventually.Holds(() => _folder.Files().Length == streams, "all streams to be open");
        await Task.WhenAll(calls.SelectMany(call => new[] { call.RequestStream.CompleteAsync(), call.ResponseAsync }));

        PieceName[] pieces = [.. Enumerable.Range(0, streams).Select(i => new PieceName(new(0, i), 0, 1))];
        Task<List<ChannelFrame>> ReadAsync(Guid asked) =>
            worker.Read(WorkerMethods.Read, new ReadRequest(asked, pieces), default).ResponseStream.ReadAllAsync().ToListAsync().AsTask();
        Assert.Equal(
            Enumerable.Range(0, streams).Select(i => (byte)i),
            (await ReadAsync(membership)).OfType<PieceBytes>().SelectMany(frame => frame.Bytes.ToArray())
        );
        Assert.IsType<PieceMissing>(Assert.Single(await ReadAsync(Guid.NewGuid())));
    }

    [Fact]
    public async Task Heartbeat_OutlastsAHeadThatAnswersEveryBeatLate_UntilTheLeaseIsUnknown()
    {
        (ClusterToken token, var lease, int beats) = (ClusterToken.Generate(), new Lease(Guid.NewGuid(), TimeSpan.FromSeconds(6)), 0);
        async Task<Empty> RenewAsync(Lease _)
        {
            await Task.Delay(lease.Term / 5);
            return Interlocked.Increment(ref beats) <= 7 ? Empty.Value : throw Calls.NotFound("The lease has ended.");
        }

        await using WebServer server = await RpcServer.StartAsync(
            new IPEndPoint(IPAddress.Loopback, 0),
            null,
            token,
            routes => routes.Unary(HeadMethods.Renew, RenewAsync),
            NullLoggerFactory.Instance
        );
        var lost = new TaskCompletionSource<int>();
        using var heartbeat = new Heartbeat(
            ServerAddress.OfHead($"http://127.0.0.1:{server.Port}", token),
            lease,
            () => lost.SetResult(beats)
        );

        Assert.Equal(8, await lost.Task.WaitAsync(Eventually.Patience));
    }

    [Fact]
    public async Task BlobStore_PastItsCapacity_DropsTheOldestThatIsNotPinned_AndSurvivesARestart()
    {
        var store = new BlobStore(_folder.Path, capacityBytes: 30, grace: TimeSpan.Zero);
        Task<BlobId> Add(byte fill) => store.AddAsync(new[] { new Chunk(Enumerable.Repeat(fill, 10).ToArray()) }.ToAsyncEnumerable());
        BlobId pinned = await Add(1);
        store.Pin([pinned]);

        BlobId[] later = [await Add(2), await Add(3)];
        File.SetLastWriteTimeUtc(store.PathOf(later[0]), DateTime.UnixEpoch);
        later = [.. later, await Add(4)];
        _folder.Write("broken.partial", "x");

        Assert.Equal([later[0]], new BlobStore(_folder.Path).Missing([pinned, .. later]));
        Assert.Equal(3, _folder.Files().Length);
        store.OpenChecked(pinned).Dispose();
        File.AppendAllText(store.PathOf(pinned), "damage");
        Assert.Throws<IOException>(() => store.OpenChecked(pinned));
        Assert.Equal([pinned], store.Missing([pinned]));
        Assert.Throws<InvalidDataException>(() => store.PathOf(new BlobId("../lock")));
    }

    [Fact]
    public void Failure_TravelsWithItsCauses_ButWithoutTheExceptionItself()
    {
        Failure sent = Failure.From(new IOException("outer", new FormatException("inner"))) with { Operator = "Select" };

        Failure received = WireFormat.Read<Failure>(WireFormat.ToBytes(sent));

        Assert.Equal(sent with { Original = null, Inner = sent.Inner with { Original = null } }, received);
    }

    [Fact]
    public void HostThatCollatesOtherwiseThanTheClient_RefusesTheJob()
    {
        using var scope = new WorkerLocalScope();
        using var job = new HostedJob(
            Package,
            new ConfigureHost(_folder.Path, _folder.Path, 1, null),
            new MemoryAccount(0),
            new VertexAssemblies(),
            scope
        );

        Assert.Contains("sorts strings in the culture 'de-DE' differently", Assert.Throws<DryadException>(() => job.Prepare(null)).Message);
    }
}
