using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Finds code outside a job that replaces or configures the object in a static which workers make for themselves.</summary>
internal static class HandleSetUp
{
    private static readonly string[] Verbs = ["set_", "Import", "Load", "Register", "Configure"];

    private static readonly TypeCache<bool> HasSettings = new(type =>
        type.Namespace?.Split('.') is not (["System"] or ["System", "Threading" or "Diagnostics" or "Collections", ..])
        && Array.Exists(type.GetMethods(), method => Configures(method, type))
    );

    /// <summary>The program's method that gives the object something which the worker's own would lack, if there is one.</summary>
    /// <param name="field">The field that holds the object.</param>
    /// <param name="type">The object's type.</param>
    /// <param name="sendsSettings">Whether a worker's object is given the client's settings, if it is there when the job starts.</param>
    /// <param name="reach">The job's code, which includes the initializers of its statics.</param>
    public static MethodBase? Find(FieldInfo field, Type type, bool sendsSettings, Reach reach)
    {
        if (!HasSettings[type] || (sendsSettings && field.IsInitOnly))
        {
            return null;
        }

        bool Writes(MethodBase method) => MethodUses.Of(method).Written.Any(field.HasSameMetadataDefinitionAs);

        MethodBase[] users = field.Users();
        bool isGiven = sendsSettings && !users.Any(user => user is MethodInfo && reach.Methods.Contains(user) && Writes(user));
        MethodBase[] accessors = Array.FindAll(users, user => user is MethodInfo method && (method.IsSpecialName || method.ReturnType == field.FieldType));
        return users
            .Except(accessors)
            .Concat(accessors.SelectMany(FieldUsers.Callers))
            .Where(user => !reach.Methods.Contains(user) && !(user.IsConstructor && user.DeclaringType == field.DeclaringType))
            .FirstOrDefault(user =>
                Writes(user)
                || MethodUses.Of(user).Calls.Any(called =>
                    (called.IsOwn() && called.Name.StartsWith("set_", StringComparison.Ordinal) && Writes(called)) || (!isGiven && Configures(called, type))
                )
            );
    }

    private static bool Configures(MethodBase method, Type type) =>
        !method.IsStatic
        && method.DeclaringType!.IsAssignableFrom(type)
        && (method.Name == "get_DefaultRequestHeaders" || Array.Exists(Verbs, verb => method.Name.StartsWith(verb, StringComparison.Ordinal)));
}
