using System.Xml.Linq;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class CopiedElementTests(Everywhere everywhere)
{
    private readonly Person[] _people = [new("Ann"), new("Bo")];

    [Fact]
    public void ComparisonByReference_InAMethod_IsRefused()
    {
        Person boss = _people[0];
        List<Person> list = [boss];
        HashSet<Person> set = [boss];
        everywhere.Refused(_people, q => q.Map(p => p == boss), "Person", "by reference", "record");
        everywhere.Refused(_people, q => q.Count(p => p.Is(boss)), "Person.Is");
        everywhere.Refused(_people, q => q.Zip(_people, (a, b) => a.Is(b)), "Person.Is");
        everywhere.Refused(_people, q => q.Map(p => list.Contains(p)), "by reference");
        everywhere.Refused(_people, q => q.Map(p => set.Contains(p)), "by reference");
        everywhere.Refused(_people, q => q.Map(p => p.Equals(boss)), "by reference");
        everywhere.Refused(_people, q => q.Map(p => list.Exists(other => other == p)), "by reference");
        everywhere.Refused(_people, q => q.Count(p => set.Overlaps(new[] { p })), "by reference");
        everywhere.Refused<Person[]>(
            [
                [boss, boss],
            ],
            q => q.Map(team => team.Distinct().Count()),
            "by reference"
        );

        HashSet<Person> byName = new([boss], EqualityComparer<Person>.Create((a, b) => a.Name == b.Name, p => p.Name.Length));
        everywhere.Same(_people, q => q.Map(p => p != null && byName.Contains(p) && !p.Is(new Person(p.Name))));
    }

    [Fact]
    public void SearchAmongObjects_IsRefused_UnlessTheyHaveAnEquality()
    {
        (List<object> people, List<object> names) = ([_people[0]], ["Ann"]);
        everywhere.Refused<object>(_people, q => q.Count(p => people.Contains(p)), "by reference");
        everywhere.Same<object>(["Ann", "Bo"], q => q.Count(name => names.Contains(name)));
    }

    [Fact]
    public void FieldThatStaysBehind_IsRefused_UnlessItIsFilledOnFirstUse()
    {
        everywhere.Refused(_people, q => q.Select(p => p.Initial), "'Person._initial'", "[NonSerialized]");
        everywhere.Same(_people, q => q.Select(p => p.Capitals));
    }

    [Fact]
    public void ParentOfANodeThatTravels_IsRefused()
    {
        const string Text = "<a><b/></a>";
        everywhere.Refused([.. XElement.Parse(Text).Elements()], q => q.Count(e => e.Parent != null), "XObject.Parent");
        everywhere.Same([Text], q => q.SelectMany(text => XElement.Parse(text).Elements().Select(e => e.Parent.Name.LocalName)));
    }

    private sealed class Person(string name)
    {
        [NonSerialized]
        private readonly char _initial = name[0];

        [NonSerialized]
        private string _capitals;

        public string Name => name;

        public char Initial => _initial;

        public string Capitals => _capitals ??= name.ToUpperInvariant();

        public bool Is(Person other) => ReferenceEquals(this, other);
    }
}
