using System.Net;
using System.Net.Sockets;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Cluster.Tests;

/// <summary>A worker's server and a reader of it, in this process.</summary>
public sealed class SegmentTests : IAsyncLifetime
{
    private const int Partitions = 3;

    private readonly TempFolder _folder = new();
    private readonly ClusterToken _token = ClusterToken.Generate();
    private readonly Guid _membership = Guid.NewGuid();
    private readonly PeerLinks _links = new();
    private WorkerOutputs _outputs;
    private WebServer _server;
    private int _connections;

    public async ValueTask InitializeAsync()
    {
        _outputs = new WorkerOutputs(_folder["outputs"], 4 << 20);
        var segments = new SegmentServer(id => id == _membership ? _outputs : null, _token, null);
        _server = await RpcServer.StartAsync(
            new IPEndPoint(IPAddress.Loopback, 0),
            null,
            _token,
            new ChannelServer(_ => null).Map,
            NullLoggerFactory.Instance,
            next =>
                connection =>
                {
                    Interlocked.Increment(ref _connections);
                    return segments.Intercept(next)(connection);
                }
        );
    }

    public async ValueTask DisposeAsync()
    {
        _links.Dispose();
        await _server.DisposeAsync();
        _outputs.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Segments_ReadInAnyOrderAndInPart_HaveTheirBytes(bool isMapped)
    {
        var random = new Random(7);
        int[] sizes = [0, 1, SharedMemory.PageBytes, 128 << 10, (128 << 10) + 1, 900_000];
        byte[][][] stored = [.. Enumerable.Range(0, 8).Select(output => Store(output, () => sizes[random.Next(sizes.Length)]))];
        for (int round = 0; round < 10; round++)
        {
            using ChannelReader reader = NewReader(random.Next(2) == 0 ? 1 : 64 << 20, streams: 1);
            var share = new ShareReader(reader, ShareOf(0, stored.Length, isMapped));
            List<(byte[] Expected, byte[] Start, Stream Unread)> open = [];
            for (int step = 0; step < 20; step++)
            {
                (int partition, int output) = Math.DivRem(random.Next(3) > 0 ? step : random.Next(24), stored.Length);
                Stream stream = share.Open(output, partition)?.Open() ?? Stream.Null;
                byte[] start = new byte[random.Next(stored[output][partition].Length + 1)];
                stream.ReadExactly(start);
                open.Add((stored[output][partition], start, stream));
            }

            Assert.All(
                open,
                segment => Assert.True(segment.Expected.AsSpan().SequenceEqual([.. segment.Start, .. ReadAll(segment.Unread)]))
            );
        }
    }

    [Fact]
    public void StreamsFromManyWorkers_BufferNoMoreThanTheirBudget()
    {
        const int workers = 40,
            budget = 4 << 20;
        byte[][] stored = Store(0, () => 3 << 20);
        using ChannelReader reader = NewReader(budget, workers);

        // Each share stands for another worker, which would send all of its 9 MB if it could.
        Stream[] streams = [.. Enumerable.Range(0, workers).Select(_ => new ShareReader(reader, ShareOf(0, 1)).Open(0, 0).Open())];

        Assert.InRange(_connections, 2, (budget / StreamWindow.LeastBytes) + 1);
        if (OperatingSystem.IsLinux())
        {
            Eventually.Holds(() => BytesInSockets() > budget / 8, "the senders to run ahead");
            Assert.All(Enumerable.Range(0, 20), _ => Assert.InRange(BytesInSockets(), 0, budget));
        }

        Assert.All(streams, stream => Assert.True(stored[0].AsSpan().SequenceEqual(ReadAll(stream))));
    }

    [Fact]
    public void SmallInputs_ShareOneConnection()
    {
        Store(0, () => 100);
        for (int attempt = 0; attempt < 5; attempt++)
        {
            using ChannelReader reader = NewReader(64 << 20, streams: 1);
            var share = new ShareReader(reader, ShareOf(0, 1));
            Assert.All(Enumerable.Range(0, Partitions), partition => Assert.Equal(100, ReadAll(share.Open(0, partition).Open()).Length));
        }

        Assert.Equal(1, _connections);
    }

    [Fact]
    public void Ticket_ReadsOnlyTheOutputsThatItWasSignedFor_OfTheMembershipThatHeldThem()
    {
        Store(0, () => 100);
        Store(1, () => 100);
        PeerShare share = ShareOf(0, 1);
        string Refusal(ChannelTicket ticket)
        {
            using ChannelReader reader = NewReader(1 << 20, streams: 1);
            return Assert.Throws<ChannelLostException>(() => new ShareReader(reader, share with { Ticket = ticket }).Open(0, 0)).Message;
        }

        Assert.Contains("refused the ticket", Refusal(share.Ticket with { Outputs = [new OutputId(1, 1)] }));
        Assert.Contains("refused the ticket", Refusal(Tickets.Sign(_membership, share.Ticket.Outputs, ClusterToken.Generate())));
        Assert.Contains("no longer has it", Refusal(Tickets.Sign(Guid.NewGuid(), share.Ticket.Outputs, _token)));
    }

    [Fact]
    public void PagesThatWereGivenToAnotherOutput_AreNeverReadAsTheOldOne()
    {
        TestEnvironment.Require(_outputs.Memory is not null, "Only Linux has the shared memory.");
        Store(0, () => 100_000);
        using ChannelReader reader = NewReader(1 << 20, streams: 1);
        Stream stale = new ShareReader(reader, ShareOf(0, 1, isMapped: true)).Open(0, 0).Open();
        int[] pages = _outputs.Find(new OutputId(1, 0)).Pages;

        _outputs.Remove(new OutputId(1, 0));
        Store(1, () => 100_000);

        Assert.Equal(pages, _outputs.Find(new OutputId(1, 1)).Pages);
        Assert.Throws<ChannelLostException>(() => ReadAll(stale));
    }

    [Fact]
    public void SharedMemory_IsPrivate_CannotBeShortened_AndIsTrimmedAroundWhatItHolds()
    {
        TestEnvironment.Require(_outputs.Memory is not null, "Only Linux has the shared memory.");
        MemoryAddress address = _outputs.Memory.Address;
        using var file = File.OpenHandle($"/proc/self/fd/{address.Descriptor}", FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite);
        Assert.Equal(UnixFileMode.UserRead | UnixFileMode.UserWrite, OperatingSystem.IsWindows() ? default : File.GetUnixFileMode(file));
        Assert.Throws<UnauthorizedAccessException>(() => RandomAccess.SetLength(file, 0));
        Assert.Null(SharedMemory.Open(address with { Name = $"dryadnet-{Guid.NewGuid():N}" }, isWritable: false));
        byte[][] kept = Store(0, () => 1000);
        Store(1, () => 1 << 20);
        Assert.Equal(4 << 20, _outputs.AllocatedBytes);

        _outputs.Remove(new OutputId(1, 1));
        _outputs.Trim();

        Assert.Equal(2 << 20, _outputs.AllocatedBytes);
        using ChannelReader reader = NewReader(1 << 20, streams: 1);
        Assert.Equal(kept[2], ReadAll(new ShareReader(reader, ShareOf(0, 1, isMapped: true)).Open(0, 2).Open()));
    }

    [Fact]
    public void ConnectionThatThisProcessCannotOpen_IsRemembered_AndItsProducerIsNotBlamed()
    {
        using ChannelReader reader = NewReader(1 << 20, streams: 1);
        PeerShare share = ShareOf(0, 1);

        Exception error = reader.Broken(
            share.LocationOf(0),
            reader.Connect(share.Peer, 0),
            new SocketException((int)SocketError.TooManyOpenSockets)
        );

        Assert.Same(error, reader.Unopened);
        Assert.Null(reader.Lost);
    }

    [Fact]
    public async Task WorkerThatIsGone_IsBlamed()
    {
        PeerShare share = ShareOf(0, 1);
        using var closed = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        closed.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        using ChannelReader reader = NewReader(1 << 20, streams: 1);

        var lost = await Assert.ThrowsAsync<ChannelLostException>(() =>
            Task.Run(() => new ShareReader(reader, share with { Peer = share.Peer with { Url = $"http://{closed.LocalEndPoint}" } }))
        );

        Assert.Equal(share.LocationOf(0), lost.Location);
        Assert.Contains($"Cannot reach the worker at http://{closed.LocalEndPoint}", lost.Message);
    }

    private static byte[] ReadAll(Stream stream)
    {
        using var all = new MemoryStream();
        stream.CopyTo(all);
        stream.Dispose();
        return all.ToArray();
    }

    /// <summary>What waits in the kernel at both ends of the connections to the server.</summary>
    private long BytesInSockets() =>
        File.ReadLines("/proc/self/net/tcp")
            .Where(line => line.Contains($"0100007F:{_server.Port:X4} "))
            .SelectMany(line => line.Split(' ', StringSplitOptions.RemoveEmptyEntries)[4].Split(':'))
            .Sum(queue => Convert.ToInt64(queue, 16));

    private ChannelReader NewReader(long bytes, int streams) => new(_links, bytes, streams, default) { Patience = Eventually.Patience };

    private byte[][] Store(int serial, Func<int> nextSize)
    {
        var output = new OutputId(1, serial);
        using var writer = new ChannelWriter(_outputs.Memory, _outputs.NewSpace(output));
        byte[][] partitions = [.. Enumerable.Range(0, Partitions).Select(_ => new byte[nextSize()])];
        foreach ((int index, byte[] bytes) in partitions.Index())
        {
            new Random((serial * Partitions) + index).NextBytes(bytes);
            writer.Write(bytes);
            writer.EndPartition();
        }

        _outputs.Add(output, writer.Finish());
        return partitions;
    }

    private PeerShare ShareOf(int first, int count, bool isMapped = false)
    {
        var (peers, worker) = (new Peers(_token, Eventually.Patience), new WorkerId(1));
        peers.Add(
            worker,
            new Peer($"http://127.0.0.1:{_server.Port}", null, _membership) { Memory = isMapped ? _outputs.Memory?.Address : null }
        );
        OutputLocation[] outputs =
        [
            .. Enumerable.Range(first, count).Select(serial => new OutputLocation(new OutputId(1, serial), worker)),
        ];
        return peers.ShareOf(
            new InputSpec(outputs, [new ChannelRun(0, count, 0, Partitions)], false, 0, 0),
            [.. Enumerable.Range(0, count)]
        );
    }
}
