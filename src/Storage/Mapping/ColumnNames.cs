namespace DryadNet.Storage.Mapping;

/// <summary>Matches the columns of a file or a table with members.</summary>
internal static class ColumnNames
{
    public const int Missing = -1;
    public const int Ambiguous = -2;
    private const int MostListed = 60;

    /// <summary>The letters and digits of a name, in one case and with accents composed.</summary>
    public static string Simplify(string name) => string.Concat(name.Normalize().Where(char.IsLetterOrDigit)).ToUpperInvariant();

    /// <summary>For each name, the index of the column that is spelled the same, or else has the same letters and digits.</summary>
    public static int[] Find(IEnumerable<string> names, IReadOnlyList<string> columns)
    {
        ILookup<string, int> alike = Enumerable.Range(0, columns.Count).ToLookup(column => Simplify(columns[column]));
        return [.. names.Select(name => Choose(name, [.. alike[Simplify(name)]]))];

        int Choose(string name, int[] candidates)
        {
            if (candidates.Length == 1 && name.Any(char.IsLetterOrDigit))
            {
                return candidates[0];
            }

            int[] exact = Array.FindAll(candidates, column => columns[column].Trim() == name);
            return exact.Length == 1 ? exact[0]
                : candidates.Length > 1 ? Ambiguous
                : Missing;
        }
    }

    /// <summary>For each member, its column or <see cref="Missing"/>, which only a nullable member or an excused one may be.</summary>
    /// <param name="map">The members.</param>
    /// <param name="columns">The names that the input has.</param>
    /// <param name="where">The input, for errors.</param>
    /// <param name="excused">Whether the member at an index is filled from elsewhere.</param>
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
            if (excused?.Invoke(i) == true)
            {
                found[i] = Missing;
            }
            else if (found[i] == Ambiguous)
            {
                throw new DryadException(
                    $"{where} has several columns that could fill {members[i]}; its columns are {List(columns)}. "
                        + "Give the member the exact name with [Column(\"name\")], or rename one of the columns."
                );
            }
            else if (found[i] == Missing && !members[i].IsNullable)
            {
                throw NoColumn(members[i], columns, where);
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
                + "Rename the member, name its column with [Column(\"name\")], or mark it [NotMapped]."
        );

    public static string List(IReadOnlyList<string> columns) =>
        string.Join(", ", columns.Take(MostListed).Select(Quote))
        + (columns.Count > MostListed ? $" and {columns.Count - MostListed} more" : "");

    /// <summary>Text from an input, cut to a length that suits a message.</summary>
    public static string Quote(string text) => $"'{(text.Length > 100 ? text[..100] + "..." : text).ReplaceLineEndings("\\n")}'";
}
