namespace DryadNet.Storage.Delta;

/// <summary>A data file with what its table's log adds to it, as plain data.</summary>
internal sealed record DeltaFile : InputFile
{
    private readonly string?[] _values;
    private readonly string?[] _filled;

    /// <param name="stored">The file.</param>
    /// <param name="members">For each member that a column of the table fills, its name. Null for the others.</param>
    /// <param name="partitioned">The members that partition columns fill.</param>
    /// <param name="values">Their values.</param>
    /// <param name="deleted">Its deletion vector.</param>
    public DeltaFile(InputFile stored, string?[] members, int[] partitioned, string?[] values, DeletionVector? deleted)
        : base(stored) => (_filled, Partitioned, _values, Deleted) = (members, partitioned, values, deleted);

    public IReadOnlyList<string?> Members => _filled;

    public int[] Partitioned { get; }

    public DeletionVector? Deleted { get; }

    /// <summary>The names on its path mean nothing. Partition values come from the log, and a column that the file lacks is null.</summary>
    public override IReadOnlyList<FolderValue> Folders() =>
        [
            .. from member in _filled.Index()
            where member.Item is not null
            select new FolderValue(member.Item, Array.IndexOf(Partitioned, member.Index) is >= 0 and int place ? _values[place] : null),
        ];

    public bool Equals(DeltaFile? other) => base.Equals(other) && Deleted == other.Deleted;

    public override int GetHashCode() => HashCode.Combine(base.GetHashCode(), Deleted);
}
