namespace DryadNet.Storage.Mapping;

/// <summary>Matches the columns of a file or a table with members.</summary>
internal static class ColumnNames
{
    public const int Missing = -1;
    public const int Ambiguous = -2;
    private const int Loosest = 3;
    private const int MostListed = 60;

    /// <summary>The letters and digits of a name, in one case and with accents composed.</summary>
    public static string Simplify(string name) => string.Concat(name.Normalize().Where(char.IsLetterOrDigit)).ToUpperInvariant();

    /// <summary>
    /// For each name, the index of its column. The first of these decides: the same spelling, the same but for case, the same but for
    /// spaces, underscores and hyphens too, and the same letters and digits. A column that one name takes is not there for a looser one.
    /// </summary>
    public static int[] Find(IEnumerable<string> names, IReadOnlyList<string> columns)
    {
        ILookup<string, int> alike = Enumerable.Range(0, columns.Count).ToLookup(column => Simplify(columns[column]));
        (string Name, int[] Candidates)[] wanted = [.. names.Select(name => (name, alike[Simplify(name)].ToArray()))];
        int[] found = [.. wanted.Select(_ => Missing)];
        HashSet<int> taken = [];
        for (int looseness = 0; looseness <= Loosest; looseness++)
        {
            for (int i = 0; i < found.Length; i++)
            {
                if (found[i] == Missing)
                {
                    string name = wanted[i].Name;
                    found[i] = Array.FindAll(
                        wanted[i].Candidates,
                        c => !taken.Contains(c) && Looseness(name, columns[c]) == looseness
                    ) switch
                    {
                        [] => Missing,
                        [int only] => only,
                        _ => Ambiguous,
                    };
                }
            }

            taken.UnionWith(found);
        }

        return found;
    }

    /// <summary>Whether two names have the same letters and digits, and have some.</summary>
    public static bool AreAlike(string name, string column) => Simplify(name) is [_, ..] simple && simple == Simplify(column);

    /// <summary>How far apart two names with the same letters and digits are, from 0 for the same spelling.</summary>
    public static int Looseness(string name, string column) =>
        column.Trim() == name.Trim() ? 0
        : !name.Any(char.IsLetterOrDigit) ? int.MaxValue
        : column.Trim().Equals(name, StringComparison.OrdinalIgnoreCase) ? 1
        : Joined(column).Equals(Joined(name), StringComparison.OrdinalIgnoreCase) ? 2
        : Loosest;

    /// <summary>
    /// For each member, its column or <see cref="Missing"/>. A member may lack one if it is excused, or if it is nullable or has a default
    /// and no unused column looks like a misspelling of it. It is then <see cref="Member.Default"/> in every row.
    /// </summary>
    /// <param name="map">The members.</param>
    /// <param name="columns">The names that the input has.</param>
    /// <param name="where">The input, for errors.</param>
    /// <param name="excused">Whether the member at an index is filled from elsewhere when it has no column.</param>
    public static int[] Bind(RecordMap map, IReadOnlyList<string> columns, string where, Func<int, bool>? excused = null)
    {
        Member[] members = map.Members;
        if (map.ByPosition)
        {
            return columns.Count == members.Length
                ? [.. Enumerable.Range(0, members.Length)]
                : throw new DryadException(
                    $"{where} has {columns.Count} columns ({List(columns)}), but {Types.Name(map.Type)} takes {members.Length} by "
                        + "position. Read into a record whose members are named like the columns that you want."
                );
        }

        int[] found = Find(members.Select(member => member.Column), columns);
        for (int i = 0; i < found.Length; i++)
        {
            if (found[i] == Ambiguous)
            {
                throw new DryadException(
                    $"{where} has several columns that could fill {members[i]}; its columns are {List(columns)}. "
                        + "Give the member the exact name with [Column(\"name\")], or rename one of the columns."
                );
            }

            if (found[i] != Missing || excused?.Invoke(i) == true)
            {
                continue;
            }

            if (!members[i].IsOptional)
            {
                throw NoColumn(members[i], columns, where);
            }

            if (columns.Where((_, c) => !found.Contains(c)).FirstOrDefault(c => CloseNames.AreClose(members[i].Column, c)) is { } close)
            {
                throw new DryadException($"{where} has no column for the member {members[i]}, but has {Misspelling(close)}");
            }
        }

        return found;
    }

    /// <summary>The same for columns without names. Computed members, which a sink writes too, have theirs if the number says so.</summary>
    public static int[] BindByPosition(RecordMap map, int columns, Func<int, bool> excused)
    {
        string[] elsewhere = [.. map.Members.Where((_, member) => excused(member)).Select(member => member.Name)];
        List<string> written = [.. RecordMap.Readable(map.Type).Select(member => member.Name).Except(elsewhere)];
        List<string> names = written.Count == columns ? written : [.. map.Members.Select(member => member.Name).Except(elsewhere)];
        return Array.ConvertAll(map.Members, member => names.IndexOf(member.Name));
    }

    public static DryadException NoColumn(Member member, IReadOnlyList<string> columns, string where) =>
        new(
            $"{where} has no column for the member {member}; its columns are {List(columns)}. "
                + "Rename the member, name its column with [Column(\"name\")], or mark it [NotMapped]. "
                + "If the column may be absent, make the member nullable or give it a default value."
        );

    /// <summary>For a file with columns of which none fills a member. It would give rows of nothing but nulls and defaults.</summary>
    public static DryadException NoneFits(string uri, IReadOnlyList<string> columns, IEnumerable<string> members, string attribute) =>
        new(
            $"No name in '{uri}' matches a member. It has {List(columns)}, and the members are {List([.. members])}. "
                + $"Rename the members, use [{attribute}(\"name\")], or add a member for one of the file's names."
        );

    /// <summary>The end of the message about an unused name that is close to a member's.</summary>
    public static string Misspelling(string name) =>
        $"{Quote(name)}, which looks like a misspelling. Rename it or the member. If they are different things, add a member for it too.";

    public static string List(IReadOnlyList<string> columns) =>
        string.Join(", ", columns.Take(MostListed).Select(Quote))
        + (columns.Count > MostListed ? $" and {columns.Count - MostListed} more" : "");

    /// <summary>Text from an input, cut to a length that suits a message.</summary>
    public static string Quote(string text) => $"'{(text.Length > 100 ? text[..100] + "..." : text).ReplaceLineEndings("\\n")}'";

    private static string Joined(string name) => string.Concat(name.Normalize().Where(c => c is not ('_' or '-') && !char.IsWhiteSpace(c)));
}
