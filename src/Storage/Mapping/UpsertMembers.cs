namespace DryadNet.Storage.Mapping;

/// <summary>Finds the members that the options of an upsert name.</summary>
internal static class UpsertMembers
{
    /// <summary>A key or a version, by the name of its member or else of its column.</summary>
    /// <param name="members">Those of the elements.</param>
    /// <param name="name">As the user gave it.</param>
    /// <param name="table">For messages.</param>
    public static Member Find(Member[] members, string name, string table) =>
        ColumnNames.Find([name], Array.ConvertAll(members, each => each.Name))[0] is >= 0 and int named ? members[named]
        : ColumnNames.Find([name], Array.ConvertAll(members, each => each.Column))[0] is >= 0 and int stored ? members[stored]
        : throw new DryadPlanException(
            $"Cannot upsert into '{table}': the elements have no member '{name}'. "
                + $"They have {ColumnNames.List(Array.ConvertAll(members, each => each.Name))}."
        );

    public static DryadException NullKey(string name) =>
        new($"An element's key '{name}' is null, and so identifies no row. Filter such elements out before the upsert.");
}
