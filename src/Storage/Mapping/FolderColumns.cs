using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>The members that the name=value folders on a file's path fill. A folder wins over a column of the same name.</summary>
internal sealed class FolderColumns
{
    private readonly InputFile _file;
    private readonly Member[] _members;
    private readonly FolderValue?[] _folders;

    public FolderColumns(RecordMap map, InputFile file)
    {
        (_file, _members) = (file, map.Members);
        IReadOnlyList<FolderValue> folders = map.ByPosition ? [] : file.Folders();
        _folders = Array.ConvertAll(
            _members,
            member =>
                folders.LastOrDefault(folder =>
                    Types.IsScalar(member.Type)
                    && new[] { member.Column, member.Name, member.Alias ?? member.Name }
                        .Select(ColumnNames.Simplify)
                        .Contains(ColumnNames.Simplify(folder.Name))
                )
        );
    }

    /// <summary>The files whose folders may meet the conditions.</summary>
    public static IReadOnlyList<InputFile> Prune(RecordMap map, IReadOnlyList<InputFile> files, ScanRequest request) =>
        request.Conditions.Length == 0 ? files : [.. files.Where(file => new FolderColumns(map, file).MayMeet(request.Conditions))];

    /// <summary>Throws if a member has a column in none of the files. It opens files only until every member has been seen.</summary>
    /// <param name="map">The members.</param>
    /// <param name="files">The files, those that will be read anyway first.</param>
    /// <param name="columnsOf">The names of a file's columns, or null if it is empty.</param>
    public static void RequireInSomeFile(RecordMap map, IEnumerable<InputFile> files, Func<InputFile, IReadOnlyList<string>?> columnsOf)
    {
        List<int> unseen = map.ByPosition ? [] : [.. Enumerable.Range(0, map.Members.Length)];
        (InputFile File, IReadOnlyList<string> Columns)? first = null;
        foreach (InputFile file in files.TakeWhile(_ => unseen.Count > 0))
        {
            if (columnsOf(file) is { } columns)
            {
                first ??= (file, columns);
                var folders = new FolderColumns(map, file);
                int[] found = ColumnNames.Bind(map, columns, $"'{file.Uri}'", folders.Fills);
                unseen.RemoveAll(member => found[member] >= 0 || folders.Fills(member));
            }
        }

        if (unseen.Count > 0 && first is var (example, names))
        {
            throw ColumnNames.NoColumn(map.Members[unseen[0]], names, $"'{example.Uri}'");
        }
    }

    public bool Fills(int member) => _folders[member] is not null;

    /// <summary>The folder's value, as the member's type.</summary>
    public object? Value(int member)
    {
        (Member target, string? text) = (_members[member], _folders[member]!.Value);
        if (target.Type == typeof(string))
        {
            return text;
        }

        bool isNull = text is null or "" or "NULL" && target.IsNullable;
        return isNull
            ? null
            : Generics.Call<object?>(typeof(FolderColumns), nameof(Parse), [target.ValueType], text ?? "")
                ?? throw new DryadException(
                    $"The folder '{_folders[member]}' on the path of '{_file.Uri}' cannot fill the member {target}. "
                        + "Change the member's type, or rename the folder."
                );
    }

    /// <summary>The column for a member that the file itself does not fill: its folder's value, or else null.</summary>
    public object Column(int member, TextArena arena)
    {
        object? value = Fills(member) ? Value(member) : null;
        return BatchColumn.Constant(_members[member].FieldType, value is string text ? arena.Add(text) : value);
    }

    public bool MayHold(FieldComparison comparison) =>
        !Fills(comparison.Field) || Conditions.MayHoldFor(comparison, Value(comparison.Field));

    private static object? Parse<T>(string text) =>
        ValueParser.For<T>(null).TryParse(Encoding.UTF8.GetBytes(text), out T value) ? value : null;

    private bool MayMeet(ScanCondition[] conditions) => Conditions.MayHold(conditions, MayHold);
}
