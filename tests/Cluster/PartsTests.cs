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
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public async Task OneWorker_TakesOver100StreamsAtOnce_AndServesOnlyItsOwnMembership()
    {
        const int streams = 150;
        (ClusterToken token, Guid membership, var outputs) = (ClusterToken.Generate(), Guid.NewGuid(), new OutputFiles(_folder["outputs"]));
        var channels = new ChannelServer(id => id == membership ? outputs : null);
        await using RpcServer server = await RpcServer.StartAsync(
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

        using var peers = new Peers(token, Eventually.Patience);
        using var spool = new Spool(_folder["spool"]);
        PieceName[] pieces = [.. Enumerable.Range(0, streams).Select(i => new PieceName(new(0, i), 0, 1))];
        peers.Add(new WorkerId(1), peer);
        peers.Add(new WorkerId(2), peer with { Membership = Guid.NewGuid() });
        await peers.FetchAsync(new WorkerId(1), pieces, spool, (_, _) => { }, default);
        Assert.Equal(Enumerable.Range(0, streams).Select(i => (byte)i), File.ReadAllBytes(spool.Path));
        await Assert.ThrowsAsync<Execution.ChannelLostException>(() =>
            peers.FetchAsync(new WorkerId(2), pieces, spool, (_, _) => { }, default)
        );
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
        var package = new JobPackage
        {
            Id = "job",
            Program = "test",
            Settings = new JobSettings { Culture = "de-DE" },
            Slots = 1,
            Files = [],
            Code = null,
            Captures = [],
            IsGlobalizationInvariant = false,
            Collation = Collation.Fingerprint("sv-SE"),
        };
        using var scope = new WorkerLocalScope();
        using var job = new HostedJob(
            package,
            new ConfigureHost(_folder.Path, _folder.Path, 1),
            new MemoryAccount(0),
            new VertexAssemblies(),
            scope
        );

        Assert.Contains("sorts strings in the culture 'de-DE' differently", Assert.Throws<DryadException>(() => job.Prepare(null)).Message);
    }
}
