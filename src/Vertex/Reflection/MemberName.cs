using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Names a member for other processes. Tokens would not do: they change with each patch of the class library.</summary>
internal readonly record struct MemberName(Type Owner, string Name, int Overload, Type[] TypeArguments)
{
    public static MemberName Of(MemberInfo member) =>
        new(
            member.DeclaringType!,
            member.Name,
            Array.FindIndex(Overloads(member.DeclaringType!, member.Name), member.HasSameMetadataDefinitionAs),
            member is MethodInfo { IsConstructedGenericMethod: true } method ? method.GetGenericArguments() : []
        );

    public MemberInfo Resolve()
    {
        MemberInfo member = Overloads(Owner, Name)[Overload];
        return TypeArguments.Length > 0 ? ((MethodInfo)member).MakeGenericMethod(TypeArguments) : member;
    }

    private static MemberInfo[] Overloads(Type owner, string name) =>
        [.. owner.GetMember(name, TypeFacts.DeclaredInstance | TypeFacts.DeclaredStatic).OrderBy(member => member.MetadataToken)];
}
