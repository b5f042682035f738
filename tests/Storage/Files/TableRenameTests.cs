using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>Changes of a type that would otherwise give a stored value another meaning.</summary>
public sealed class TableRenameTests : IDisposable
{
    private readonly TempFolder _folder = new();

    private enum State
    {
        New,
        Paid,
        Sent,
    }

    private enum Reordered
    {
        Draft,
        Sent,
        New,
        Paid,
    }

    private enum Renamed
    {
        New,
        Settled,
        Sent,
        Lost,
    }

    private enum Shortened
    {
        New,
        Sent,
    }

    [Flags]
    private enum Rights : byte
    {
        Read = 1,
        Write = 2,
        Own = 128,
    }

    [Flags]
    private enum OtherRights : byte
    {
        Own = 1,
        Write = 2,
        Read = 4,
    }

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void RenamedMember_IsRefused_AtEveryDepth()
    {
        Write(new Box<Sale[]>([new(1, 5)]));

        Assert.Matches(
            @"Item\[\] lacks the stored member Price.*Cost",
            Assert.Throws<DryadPlanException>(Read<Box<Costed<int>[]>>).Message
        );
        Assert.Throws<DryadPlanException>(Read<Box<Costed<int?>[]>>);
        Assert.Throws<DryadPlanException>(Read<Box<Costed<long>[]>>);
        Assert.Equal([new(1, null)], Read<Box<Costed<string>[]>>().Single().Item);
        Assert.Equal([new(1, 5, 0)], Read<Box<Both[]>>().Single().Item);
    }

    [Fact]
    public void RenamedMember_CannotBeAppended()
    {
        Write(new Sale(1, 5));

        Assert.Contains("may have been renamed", Assert.ThrowsAny<DryadException>(() => Append(new Costed<int>(2, 6))).Message);
        Assert.Equal([new(1, 5)], Read<Sale>());
    }

    [Fact]
    public void ReorderedEnum_IsReadByName_AlsoAfterAnAppend()
    {
        Write<Box<State?>>(new(State.New), new(State.Sent), new(null), new((State)9));
        Append(new Box<Reordered?>(Reordered.Paid));

        Assert.Equal([Reordered.New, Reordered.Sent, null, (Reordered)9, Reordered.Paid], Read<Box<Reordered?>>().Select(box => box.Item));
        Assert.Equal([State.New, State.Sent, null, (State)9, State.Paid], Read<Box<State?>>().Select(box => box.Item));
    }

    [Fact]
    public void ReorderedEnum_IsReadByName_InCollectionsAndAsFlags()
    {
        Write(new Dictionary<State, Rights[]> { [State.Paid] = [0, Rights.Read | Rights.Own, Rights.Write] });

        Assert.Equal(
            [0, OtherRights.Read | OtherRights.Own, OtherRights.Write],
            Read<Dictionary<Reordered, OtherRights[]>>().Single()[Reordered.Paid]
        );
    }

    [Fact]
    public void EnumMember_MayBeRenamed_ButNotLoseItsNumberToAnother()
    {
        Write(State.Sent, State.Paid);

        Assert.Equal([Renamed.Sent, Renamed.Settled], Read<Renamed>());
        Assert.Equal([2, 1], Read<int>());
        Assert.Contains("holds Paid", Assert.Throws<DryadException>(Read<Shortened>).Message);

        Write(State.Sent, (State)3);
        Assert.Contains("holds 3", Assert.Throws<DryadException>(Read<Reordered>).Message);
    }

    [Fact]
    public void LayoutByAnEnum_IsKeptOnlyWhileItsNumbersAre()
    {
        Write(new Box<State>(State.New));
        TableInfo info = TableInfo.Read(_folder.Path + "/").Info with { HashKeys = [new("Item", "int")], Order = [new("Item", "int")] };

        Assert.True(info.For(SchemaBuilder.Of(typeof(Box<Renamed>)), info.Collation) is { HashKeys: [_], Order: [_] });
        Assert.True(info.For(SchemaBuilder.Of(typeof(Box<Reordered>)), info.Collation) is { HashKeys: [], Order: [] });
    }

    private void Write<T>(params T[] values) => WriteAll(new TableSink<T>(_folder.Path, new()), values);

    private void Append<T>(params T[] values) => WriteAll(new TableSink<T>(_folder.Path, new() { Mode = WriteMode.Append }), values);

    private List<T> Read<T>() => ReadAll<T>(new TableSource<T>(_folder.Path));

    private sealed record Box<T>(T Item);

    private sealed record Sale(int Id, int Price);

    private sealed record Costed<T>(int Id, T Cost);

    private sealed record Both(int Id, int Price, int Cost);
}
