namespace DryadNet.Vertex;

/// <summary>How rows fold into the entries of their keys. An entry holds the key, what it keeps of its first row, and the states.</summary>
internal interface IAggregation<TRow, TEntry>
{
    /// <summary>Whether the key is one integer.</summary>
    static virtual bool HasIntegerKey => false;

    static virtual long KeyOf(in TRow row) => 0;

    static virtual long KeyOfEntry(in TEntry entry) => 0;

    ulong Hash(in TRow row);

    bool Matches(in TEntry entry, in TRow row);

    /// <summary>For input in which equal keys are close: whether the row still belongs to the run of the entry's first row.</summary>
    bool InRun(in TEntry entry, in TRow row);

    /// <summary>Fills a zeroed entry from the first row of its key, which is then also added.</summary>
    void Start(ref TEntry entry, in TRow row);

    void Add(ref TEntry entry, in TRow row);
}
