using System.Collections.Immutable;
using System.ComponentModel.DataAnnotations.Schema;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;
using DryadNet.Storage.Tests.RoundTrips;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What Parquet keeps of the values that it has no type for, and what it refuses.</summary>
public sealed class ParquetValueTests : IDisposable
{
    private static readonly Guid Key = new("00112233-4455-6677-8899-aabbccddeeff");
    private static readonly DateTime Noon = new(2025, 1, 31, 12, 0, 0);

    private readonly TempFolder _folder = new();

    private string File => _folder["a.parquet"];

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void Json_ComesBack_AlsoAsExtensionData()
    {
        const string Line = """{"Id":1,"Body":{"a":[1,null,"é"]},"other":{"b":1.50},"none":null}""";
        Write([JsonSerializer.Deserialize<Message>(Line)]);

        Assert.True(JsonElement.DeepEquals(JsonElement.Parse(Line), JsonSerializer.SerializeToElement(Read<Message>().Single())));
        Assert.Equal(["""{"a":[1,null,"é"]}"""], Scans.Duck($"SELECT Body FROM '{File}'"));

        Write([JsonElement.Parse("[1]")]);
        Assert.Equal("[1]", Read<JsonElement>().Single().GetRawText());
    }

    [Fact]
    public void UrisVersionsAndMemory_ComeBack()
    {
        Uri[] uris = [new("https://example.org/a%20b"), new("/a", UriKind.Relative), new(Path.GetTempPath())];
        Write([.. uris.Select(uri => (uri, new Version(1, 2, 3), new ReadOnlyMemory<float>([1.5f, 2])))]);

        Assert.Equal(uris, Read<(Uri, Version, float[])>().Select(row => row.Item1));
        Assert.All(
            Read<(Uri, Version, ReadOnlyMemory<float>)>(),
            row => Assert.Equal("1.2.3 1.5", FormattableString.Invariant($"{row.Item2} {row.Item3.Span[0]}"))
        );

        Scans.Duck($"COPY (SELECT {{'Major': 1, 'Minor': 2, 'Build': -1, 'Revision': -1, 'MajorRevision': -1}} AS Item) TO '{File}'");
        Assert.Equal([new(new(1, 2))], Read<Box<Version>>());
    }

    [Fact]
    public void WhatWouldLoseItsContent_IsRefused_AndTheAdviceWorks()
    {
        Refused<Shape>("own members would be lost");
        Refused<Dictionary<string, object>>("no fixed type");
        Refused<IGrouping<int, int>>("more than its items");
        Refused<Labelled>("more than its items");
        Refused<Secretive>("not its content");
        Refused<System.Text.RegularExpressions.Regex>("not its content");
        Refused<PriorityQueue<int, int>>("not its content");
        Assert.Throws<DryadPlanException>(() => Write<TimeZoneInfo>([]));
        Scans.Refuses(() => Write([new Box<Animal>(new Dog("Rex", 3))]), "Dog", "Animal");
        Scans.Refuses(() => Write([new Box<Animal[]>([new("any"), new Dog("Rex", 3)])]), "Dog", "Animal");
        Scans.Refuses(() => Write<Animal>([new Dog("Rex", 3)]), "Dog", "Animal");
        Scans.Refuses(() => Write([new Box<GetOnly>(new() { Items = { 1 } })]), "Items", "setter");
        Scans.Refuses(() => Write([new Box<JsonElement>(default)]), "JsonElement?");
        Scans.Refuses(() => Write([new Box<ImmutableArray<int>>(default)]), "nullable and null");
        Assert.Empty(_folder.Files());

        Write([new Skipping(1, new Circle(2), null, null)]);
        Assert.Equal([new(1, null, null, null)], Read<Skipping>());
        StorageJob.WriteAll(new TableSink<Box<Shape>>(_folder["table"], new()), [new Box<Shape>(new Circle(2))]);
        Assert.Equal([new(new Circle(2))], StorageJob.ReadAll<Box<Shape>>(new TableSource<Box<Shape>>(_folder["table"])));

        void Refused<T>(string cause) =>
            Assert.Matches($"'Item.*{cause}.*ToDryadTable.*NotMapped", Assert.Throws<DryadPlanException>(() => Write<Box<T>>([])).Message);
    }

    [Fact]
    public void Guid_IsText_UnlessTheMemberAsksForUuid()
    {
        Write([new Keys(Key, Key)]);

        Assert.Equal([$"VARCHAR|UUID|{Key}|{Key}"], Scans.Duck($"SELECT typeof(Plain), typeof(Typed), Plain, Typed FROM '{File}'"));
        Assert.Equal([new(Key, Key)], Read<Keys>());
    }

    [Fact]
    public void FileWithUuids_KeepsThatTypeWhenAppendedTo()
    {
        Scans.Duck($"COPY (SELECT '{Key}'::UUID AS Item) TO '{File}'");
        var append = new ParquetTarget(File, new() { Mode = WriteMode.Append });
        Scans.Write(append, [new Box<Guid?>(null), new(Guid.AllBitsSet)]);

        Assert.Contains("Make the member a Guid", Assert.Throws<DryadException>(() => Scans.Write(append, [new Box<string>("x")])).Message);
        Assert.Equal([$"UUID|{Key}", "UUID|NULL", $"UUID|{Guid.AllBitsSet}"], Scans.Duck($"SELECT typeof(Item), Item FROM '{File}'"));
    }

    [Fact]
    public void KindsOfTimes_ComeBack_AcrossRowGroupsAndPartitions()
    {
        DateTime?[] times =
        [
            .. Enumerable
                .Range(0, 300_000)
                .Select(i => i % 7 == 0 ? (DateTime?)null : DateTime.SpecifyKind(Noon, (DateTimeKind)(i / 5 % 3))),
        ];
        Write(times[..10], [Noon], times[10..]);

        Assert.True(
            times[..10]
                .Append(Noon)
                .Concat(times[10..])
                .Select(time => time?.Kind)
                .SequenceEqual(Read<DateTime?>().Select(time => time?.Kind))
        );
        Assert.Equal(
            ["TIMESTAMP|2025-01-31 12:00:00"],
            Scans.Duck($"SELECT DISTINCT typeof(Value), Value::VARCHAR FROM '{File}' WHERE Value IS NOT NULL")
        );
    }

    [Fact]
    public void KindsThatAnotherToolCarriedOver_AreIgnored()
    {
        Scans.Duck($"COPY (SELECT TIMESTAMP '2025-01-31') TO '{File}' (KV_METADATA {{'{TimeKinds.MetadataKey}': '0.0=U1'}})");

        Assert.Equal(DateTimeKind.Unspecified, Read<DateTime>().Single().Kind);
    }

    [Fact]
    public void KindsThatChangeTooOften_AreRefused()
    {
        DateTime[] times = [.. Enumerable.Range(0, 1_000_010).Select(i => DateTime.SpecifyKind(Noon, (DateTimeKind)(i % 2)))];
        Scans.Refuses(() => Write(times), "'Value'", "DateTime.SpecifyKind");

        Write(Array.ConvertAll(times, time => DateTime.SpecifyKind(time, DateTimeKind.Utc)));
        Assert.DoesNotContain(Scans.Column<DateTime>(new ParquetSource<DateTime>(File), "Value"), time => time.Kind != DateTimeKind.Utc);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void LargeValues_ComeInSmallBatches_EvenFromADictionaryAmongSmallOnes(bool nested)
    {
        const int Large = 200_000;
        string blob = $"CASE WHEN i % 5 = 0 THEN NULL WHEN i BETWEEN 1900 AND 2200 THEN repeat('x', {Large})::BLOB ELSE 'a'::BLOB END";
        Scans.Duck(
            $"COPY (SELECT i, {(nested ? $"[{blob}]" : blob)} FROM range(3000) t(i)) TO '{File}' (STRING_DICTIONARY_PAGE_SIZE_LIMIT 1000000)"
        );
        DataSource source = nested ? new ParquetSource<(int, byte[][])>(File) : new ParquetSource<(int, byte[])>(File);
        using var job = new StorageJob();
        using SplitReader reader = source.Open(job.List(source).Single(), StorageJob.Everything(source), job.Attempt());
        var read = new List<(int, int?)>();
        while (reader.Read() > 0)
        {
            byte[][] blobs = nested
                ? [.. reader.Column<byte[][]>(1).ToArray().Select(list => list[0])]
                : reader.Column<byte[]>(1).ToArray();
            Assert.InRange(blobs.Sum(bytes => bytes?.Length ?? 0), 0, 10 << 20);
            read.AddRange(reader.Column<int>(0).ToArray().Zip(blobs.Select(bytes => bytes?.Length)));
        }

        Assert.Equal(
            Enumerable
                .Range(0, 3000)
                .Select(i =>
                    (
                        i,
                        i % 5 == 0 ? (int?)null
                        : i is >= 1900 and <= 2200 ? Large
                        : 1
                    )
                ),
            read
        );
    }

    [Fact]
    public void RowGroups_AreSmallUnderASmallBudget()
    {
        long[] row = [.. Enumerable.Range(0, 5000).Select(i => (long)i)];
        Scans.Write(new ParquetTarget(_folder["parts/"], new()), Enumerable.Repeat(new Box<long[]>(row), 500).ToArray());

        Assert.Equal(
            ["3|500"],
            Scans.Duck($"SELECT count(*), sum(row_group_num_rows)::INT FROM parquet_metadata('{_folder["parts"]}/*.parquet')")
        );
    }

    [Fact]
    public void RowGroups_AreSmallerStill_WhenManyFilesAreOpen()
    {
        long[] row = [.. Enumerable.Range(0, 5000).Select(i => (long)i)];
        Scans.Write(
            new ParquetTarget(_folder["parts/"], new() { PartitionBy = ["Key"] }),
            Enumerable.Repeat(new Keyed(0, row), 500).ToArray()
        );

        Assert.Equal(
            ["True|500"],
            Scans.Duck(
                "SELECT max(row_group_num_rows) * 5000 * 8 < 3 << 20, sum(row_group_num_rows)::INT "
                    + $"FROM parquet_metadata('{_folder["parts"]}/*/*.parquet')"
            )
        );
    }

    private string Write<T>(params T[][] partitions)
    {
        Scans.Write(new ParquetTarget(File, new()), partitions);
        return File;
    }

    private List<T> Read<T>() => StorageJob.ReadAll<T>(new ParquetSource<T>(File));

    private sealed record Box<T>(T Item);

    private sealed record Keyed(int Key, long[] Items);

    private sealed record Keys(Guid Plain, [property: Column(TypeName = "uuid")] Guid Typed);

    private sealed record Message(int Id, JsonElement Body)
    {
        [JsonExtensionData]
        public Dictionary<string, JsonElement> Rest { get; set; }
    }

    private abstract record Shape;

    private sealed record Circle(int Radius) : Shape;

    private sealed record Skipping(int Id, [property: NotMapped] Shape? Shape, JsonElement? Json, ImmutableArray<int>? Items);

    private sealed class Secretive(string secret)
    {
        public int Length => secret.Length;
    }
}
