using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class RecordsTests : IDisposable
{
    private static readonly Triple[] Triples = [.. Enumerable.Range(0, 50_000).Select(i => new Triple(i, -i, i * 3))];
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("a.bin", 1000)]
    [InlineData("a.bin", 1 << 30)]
    [InlineData("a.bin.zst", 1000)]
    [InlineData("parts/", 100_001)]
    public void WhatIsWritten_IsReadBack(string name, int partitionBytes)
    {
        WriteAll(new RecordsSink(_folder[name], new(), typeof(Triple)), Triples[..10], [], Triples[10..30_000], Triples[30_000..]);
        Assert.Equal(Triples, ReadAll<Triple>(new RecordsSource<Triple>(_folder[name]), partitionBytes));
    }

    [Theory]
    [InlineData(new[] { 2, 0, 3, 1 }, 1)]
    [InlineData(new[] { 2, 0, 2, 3, 1 }, 3)]
    public void PartitionsWhosePlacesAreKnown_AreJoinedWithoutACopy_UnlessOneRanTwice(int[] order, int stagedFiles)
    {
        int[] starts = [0, 10, 10, 30_000, 50_000];
        var sink = new RecordsSink(_folder["a.bin"], new(), typeof(Triple));
        using var job = new StorageJob();
        var parts = new StagedPart[4];
        foreach (int partition in order)
        {
            using PartWriter<Triple> writer = sink.OpenAt<Triple>(
                partition,
                new(starts[partition], starts[partition], starts[partition + 1]),
                job.Attempt()
            );
            writer.Write(Triples.AsSpan(starts[partition]..starts[partition + 1]));
            parts[partition] = writer.Finish();
        }

        PreparedOutput prepared = sink.Prepare(parts, job.Attempt());
        Assert.Equal(stagedFiles, _folder.Files().Count(file => new FileInfo(_folder[file]).Length > 1000));
        prepared.Commit();
        Assert.Equal(Triples, ReadAll<Triple>(new RecordsSource<Triple>(_folder["a.bin"])));
    }

    [Fact]
    public void PlacesThatOverlap_NeverOverwriteEachOther()
    {
        var sink = new RecordsSink(_folder["a.bin"], new(), typeof(Triple));
        using var job = new StorageJob();

        sink.Prepare([Place(sink, job, 0, 0, ..2), Place(sink, job, 1, 1, 2..4)], job.Attempt()).Commit();

        Assert.Equal(Triples[..4], ReadAll<Triple>(new RecordsSource<Triple>(_folder["a.bin"])));
    }

    [Theory]
    [InlineData(10, 10)]
    [InlineData(20, 0)]
    public void AttemptThatLostAndStillWrites_CannotChangeThePublishedFile(int loserStart, int secondRows)
    {
        var sink = new RecordsSink(_folder["a.bin"], new(), typeof(Triple));
        using var job = new StorageJob();
        using PartWriter<Triple> loser = sink.OpenAt<Triple>(1, new(loserStart, loserStart, loserStart + 10), job.Attempt());
        StagedPart[] winners = [Place(sink, job, 0, 0, ..10), Place(sink, job, 1, 10, 10..(10 + secondRows))];
        sink.Prepare(winners, job.Attempt()).Commit();

        loser.Write(Triples.AsSpan(100, 10));
        loser.Finish();

        Assert.Equal(Triples[..(10 + secondRows)], ReadAll<Triple>(new RecordsSource<Triple>(_folder["a.bin"])));
    }

    [Fact]
    public void PartitionsThatRunAgainAfterTheCommit_LeaveThePublishedFileAlone()
    {
        var sink = new RecordsSink(_folder["a.bin"], new(), typeof(Triple));
        using var job = new StorageJob();

        for (int run = 0; run < 2; run++)
        {
            sink.Prepare([Place(sink, job, 0, 0, ..10), Place(sink, job, 1, 10, 10..10)], job.Attempt()).Commit();
            Assert.Equal(Triples[..10], ReadAll<Triple>(new RecordsSource<Triple>(_folder["a.bin"])));
        }
    }

    [Fact]
    public void Positions_CountRecordsAcrossSplits()
    {
        File.WriteAllBytes(_folder["a"], MemoryMarshal.AsBytes(Triples.AsSpan(0, 300)));
        var source = (DataSource)new RecordsSource<Triple>(_folder["a"]).WithSource<Triple>();
        Assert.All(
            [1, 17, 1000],
            bytes =>
                Assert.Equal(
                    Triples[..300].Select(triple => new Sourced<Triple>(triple, _folder["a"], triple.A + 1)),
                    ReadAll<Sourced<Triple>>(source, bytes)
                )
        );
    }

    [Theory]
    [InlineData("a.bin")]
    [InlineData("a.gz")]
    public void LengthThatIsNoMultiple_IsAnError(string name)
    {
        WriteAll(new RecordsSink(_folder[name], new(), typeof(byte)), new byte[25]);
        Assert.Contains(
            "holds 25 bytes, which is not a multiple of the 12 bytes of Triple",
            Assert.Throws<DryadException>(() => ReadAll<Triple>(new RecordsSource<Triple>(_folder[name]))).Message
        );
        var append = new RecordsSink(_folder[name], new() { Mode = WriteMode.Append }, typeof(Triple));
        Assert.Contains("Cannot append records of 12 bytes", Assert.Throws<DryadException>(() => WriteAll(append, Triples[..1])).Message);
    }

    [Theory]
    [InlineData(typeof(Triple), false)]
    [InlineData(typeof(Packed), false)]
    [InlineData(typeof(Buffers), false)]
    [InlineData(typeof(Union), false)]
    [InlineData(typeof(decimal), false)]
    [InlineData(typeof(Guid), false)]
    [InlineData(typeof(Padded), true)]
    [InlineData(typeof(PaddedArray), true)]
    [InlineData(typeof(Gap), true)]
    [InlineData(typeof((byte, long)), true)]
    public void Padding_IsRefused(Type type, bool hasPadding)
    {
        var source = (DataSource)Activator.CreateInstance(typeof(RecordsSource<>).MakeGenericType(type), "a");
        Exception[] refusals = [Record.Exception(source.Schema), Record.Exception(() => new RecordsSink("a", new(), type))];
        Assert.All(refusals, refusal => Assert.Equal(hasPadding, refusal is DryadPlanException && refusal.Message.Contains("has padding")));
        Assert.All(refusals, refusal => Assert.Equal(hasPadding, refusal is not null));
    }

    [Fact]
    public void Sample_SpreadsWholeRecordsOverTheSplit()
    {
        File.WriteAllBytes(_folder["a"], MemoryMarshal.AsBytes(Triples.AsSpan()));
        var source = new RecordsSource<Triple>(_folder["a"]);
        using var job = new StorageJob(1 << 30);
        Triple[] sample = [.. job.Read<Triple>(source, source.Sample(job.List(source)[0], 256)).SelectMany(records => records)];
        Assert.Equal(256, sample.Length);
        Assert.All(sample, triple => Assert.Equal(Triples[triple.A], triple));
        Assert.Equal(50, sample.Select(triple => triple.A / 1000).Distinct().Count());
    }

    private static StagedPart Place(RecordsSink sink, StorageJob job, int partition, long start, Range rows)
    {
        using PartWriter<Triple> writer = sink.OpenAt<Triple>(partition, new(start, start, start + Triples[rows].Length), job.Attempt());
        writer.Write(Triples[rows]);
        return writer.Finish();
    }

    private record struct Triple(int A, int B, int C);

    private record struct Padded(byte A, int B);

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private record struct Packed(byte A, int B);

    [StructLayout(LayoutKind.Explicit)]
    private record struct Union([field: FieldOffset(0)] long Whole, [field: FieldOffset(4)] int Half);

    [StructLayout(LayoutKind.Explicit)]
    private record struct Gap([field: FieldOffset(0)] int A, [field: FieldOffset(8)] int B);

    [InlineArray(3)]
    private struct PaddedArray
    {
        private Padded _element;
    }

    [StructLayout(LayoutKind.Sequential)]
    private unsafe struct Buffers
    {
        public InlineArray10<byte> Key;
        public fixed byte Value[90];
    }
}
