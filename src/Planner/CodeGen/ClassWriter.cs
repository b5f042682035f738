namespace DryadNet.Planner.CodeGen;

/// <summary>One generated class: its fields, what its Start method sets them to, and its methods.</summary>
internal sealed class ClassWriter(AssemblyWriter assembly)
{
    /// <summary>Stands for the class's name until it has one. No literal contains it, since those escape control characters.</summary>
    public const string Self = "\u0001";
    public const string Inline = "[System.Runtime.CompilerServices.MethodImpl(256)]";

    private readonly CodeWriter _fields = new();
    private readonly List<CodeWriter> _members = [];
    private readonly Dictionary<object, string> _made = [];
    private readonly List<Site> _sites = [];
    private int _names;

    public AssemblyWriter Assembly => assembly;

    public ExpressionWriter Expressions { get; } = new(assembly.Names);

    /// <summary>Runs first in Start, so that operators can use what it sets.</summary>
    public CodeWriter Values { get; } = new();

    public CodeWriter Start { get; } = new();

    public IReadOnlyList<Site> Sites => _sites;

    public string TypeOf(Type type) => assembly.Names.Of(type);

    public string NewName(string stem) => $"{stem}{_names++}";

    public CodeWriter NewMember()
    {
        _members.Add(new CodeWriter());
        return _members[^1];
    }

    /// <summary>A field that is set in Start, or with no value left at its default.</summary>
    public string Field(string stem, string type, string? value, CodeWriter? setIn = null)
    {
        string name = NewName($"_{stem}");
        _fields.Line($"internal {type} {name};");
        if (value is not null)
        {
            (setIn ?? Start).Line($"{name} = {value};");
        }

        return name;
    }

    /// <summary>A field for a value that is made once, however often it is asked for.</summary>
    public string Shared(object key, string stem, string type, Func<string> value) =>
        _made.TryGetValue(key, out string? name) ? name : _made[key] = Field(stem, type, value(), Values);

    public string Captured(CapturedValue value, string origin) =>
        Shared(value, "captured", TypeOf(value.Type), () => $"Capture<{TypeOf(value.Type)}>({assembly.SlotOf(value, origin)})");

    /// <summary>The number of a site at which exceptions are blamed on a node's operator.</summary>
    public int Step(PlanNode node) => Step(new Site(node, node.Origin, FollowsSource: false));

    /// <summary>The number of a site that is charged to a node, but at which exceptions are not its operator's fault.</summary>
    public int BlamelessStep(PlanNode node) => Step(new Site(node, null, FollowsSource: false));

    public int Step(Site site)
    {
        if (_sites is not [.., var last] || last != site)
        {
            _sites.Add(site);
        }

        return _sites.Count - 1;
    }

    public string Finish(string baseType, string startHeader)
    {
        var code = new CodeWriter();
        using (code.Block($"internal sealed class {Self} : {baseType}"))
        {
            code.Lines(_fields);
            if (_sites.Count > 0)
            {
                code.Line("protected override StepInfo[] Steps =>");
                code.Line("[");
                _sites.ForEach(site =>
                    code.Line(
                        site.Origin is null ? "    default," : $"    new({NameOf(site.Origin)}, {(site.FollowsSource ? "true" : "false")}),"
                    )
                );
                code.Line("];");
            }

            code.Line();
            using (code.Block(startHeader))
            {
                code.Lines(Values);
                code.Lines(Start);
            }

            foreach (CodeWriter member in _members.Where(member => !member.IsEmpty))
            {
                code.Line();
                code.Lines(member);
            }
        }

        return code.ToString();
    }

    private string NameOf(string origin) =>
        assembly.Locations.Contains(origin)
            ? $"Capture<string>({assembly.SlotOf(CapturedValue.Of(origin, "its name"), origin)})"
            : Literals.Of(origin, assembly.Names);
}

/// <summary>The body of one method: where its code goes, and which variable holds each column.</summary>
/// <param name="owner">The class that has the captured values.</param>
/// <param name="code">The body.</param>
/// <param name="program">How the method reaches its class: "this", or a variable in a nested struct.</param>
internal sealed class Scope(ClassWriter owner, CodeWriter code, string program = "this")
{
    private Dictionary<Column, string> _columns = [];

    public CodeWriter Code => code;

    public ClassWriter Owner => owner;

    /// <summary>Whether the row at hand is still the source's current one.</summary>
    public bool FollowsSource { get; init; }

    /// <summary>Whether the method is a fused loop, whose rows wait in its sink until their batch ends.</summary>
    public bool IsLoop { get; init; }

    /// <summary>In a loop, the field that owns the texts which its expressions have built for the batch. Null if they build none.</summary>
    public string? BatchTexts { get; private set; }

    /// <summary>The node whose code is being written, if the class is a stage's.</summary>
    public PlanNode? Node { get; set; }

    /// <summary>The site that this method stored last for each row, if it has stored any.</summary>
    public Site? LastSite { get; private set; }

    /// <summary>What to write in place of certain expressions.</summary>
    public Dictionary<Expression, Expression> Substitutes { get; } = [];

    /// <summary>Whether the method is one of a struct that a kernel calls.</summary>
    public bool IsInKernel => program != "this";

    private bool IsAtSiteOfNode => ReferenceEquals(LastSite?.Node, Node);

    public string this[Column column]
    {
        get =>
            _columns.TryGetValue(column, out string? name)
                ? name
                : throw new InvalidOperationException($"The plan uses the column {column} where it is not defined.");
        set => _columns[column] = value;
    }

    /// <summary>A scope for another method of the class. It can use those columns of this one that are fields.</summary>
    public Scope CopyFor(CodeWriter body) => new(owner, body, program) { FollowsSource = FollowsSource, _columns = new(_columns) };

    public string NameFor(Column column) =>
        _columns[column] = owner.NewName(
            string.Concat((column.Name ?? "").Split('>')[0].Where(char.IsAsciiLetter)).ToLowerInvariant() + "_"
        );

    public void Declare(Column column, string value) => code.Line($"{owner.TypeOf(column.Type)} {NameFor(column)} = {value};");

    public void Load(RowLayout layout, string row, IEnumerable<Column> columns)
    {
        foreach (Column column in columns)
        {
            Declare(column, $"{row}.{layout.Field(column)}");
        }
    }

    public void Store(RowLayout layout, string row, IEnumerable<Column>? only = null)
    {
        for (int i = 0; i < layout.Columns.Count; i++)
        {
            if (only?.Contains(layout.Columns[i]) != false)
            {
                code.Line($"{row}.{layout.Field(i)} = {this[layout.Columns[i]]};");
            }
        }
    }

    public string Member(string name) => IsInKernel ? $"{program}.{name}" : name;

    /// <summary>Writes the store of a site of <see cref="Node"/>, and returns its number. With an origin, exceptions are blamed on that.</summary>
    public int Enter(string? origin)
    {
        int site = owner.Step(LastSite = new Site(Node!, origin, origin is not null && FollowsSource));
        code.Line($"{Member("Step")} = {site};");
        return site;
    }

    /// <summary>Code for an expression. If it may throw or take long, a line before it notes whose it is.</summary>
    public string Write(Expression value, string? origin, bool notesStep = true)
    {
        if (notesStep && origin is not null && Effects.MayThrow(value))
        {
            Enter(origin);
        }
        else if (notesStep && owner.Assembly.IsProfiled && Node is RowNode && !IsAtSiteOfNode && BatchColumns.IsCostly(value))
        {
            Enter(null);
        }

        return owner.Expressions.Write(
            Substitutes.GetValueOrDefault(value, value),
            code,
            node =>
                node switch
                {
                    Column column => this[column],
                    CapturedValue captured => Member(owner.Captured(captured, origin ?? "The query")),
                    StageValue known => known == StageValue.Texts ? Texts() : Member(known.Member),
                    QueryReference => throw new DryadPlanException(
                        $"{origin ?? "A lambda"} uses another query where none can run. Compute that query first, and capture its result."
                    ),
                    _ => null,
                }
        );
    }

    /// <summary>Outside a loop, a text is not needed beyond its row, so each place that builds one can reuse an arena of its own.</summary>
    private string Texts() => IsLoop ? BatchTexts ??= NewArena() : $"{Member(NewArena())}.{nameof(TextArena.Reused)}()";

    private string NewArena() => owner.Field("texts", nameof(TextArena), $"Own(new {nameof(TextArena)}())", owner.Values);
}
