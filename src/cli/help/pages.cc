// The pages of the commands that run in another program, or read their own command lines.

#include "cli/commands.h"

namespace weft::cli {

const Subcommand kHdfsPage = {
    .name = "hdfs",
    .synopsis =
        "[<option> ...] <command> [-conf <file>] [-D <key>=<value>] [-fs <uri>] [<argument> ...]",
    .help =
        "Weft's command for files, clusters and daemons. `hdfs <command> --help` explains one.\n"
        "--config <dir>              Where the site files are; by default $HADOOP_CONF_DIR.\n"
        "--daemon start|stop|status  Run or control a daemon in the background.\n"
        "--loglevel <level>          INFO, WARN, ERROR or OFF.\n"
        "--workers                   Run the command on each host of the workers file.\n"
        "--hosts <file>              With --workers, on the hosts of this file.\n"
        "--hostnames <names>         With --workers, on these hosts.",
    .examples =
        "hdfs dfs -put report.csv /data\n"
        "hdfs --daemon start namenode\n"
        "hdfs doctor",
};

const Subcommand kNameNodePage = {
    .name = "namenode",
    .synopsis = "[<action> [<option> ...]]",
    .help =
        "Serve the namespace, in the foreground; or take one of these actions. None prompts.\n"
        "-format [-clusterid <id>]  Create an empty namespace, and exit.\n"
        "-bootstrapStandby          Copy the namespace of a running NameNode, and exit.\n"
        "-initializeSharedEdits     Move the journal to JournalNodes, or replace a lost one.\n"
        "-importCheckpoint [<path>] [-discardEdits]  Restore a backup, and serve.\n"
        "-upgrade                   Prepare an upgrade, as `dfsadmin -rollingUpgrade` does, and "
        "serve.\n"
        "-rollingUpgrade started    Serve, as usual.\n"
        "-rollingUpgrade rollback   Undo every change since the upgrade was prepared, and serve.\n"
        "-rollback                  The same, and exit.\n"
        "-observer                  Serve reads only, as an observer.\n"
        "-force                     After an action: destroy the data that is in its way.",
    .examples =
        "hdfs namenode -format\n"
        "hdfs --daemon start namenode\n"
        "hdfs namenode -importCheckpoint /backup/hdfs",
};

const Subcommand kDataNodePage = {
    .name = "datanode",
    .help = "Store blocks in the directories of dfs.datanode.data.dir, in the foreground.",
    .examples =
        "hdfs --daemon start datanode\n"
        "hdfs datanode -D dfs.datanode.data.dir=/disk1/hdfs,/disk2/hdfs",
};

const Subcommand kJournalNodePage = {
    .name = "journalnode",
    .help = "Store the NameNodes' journal in dfs.journalnode.edits.dir, in the foreground.",
    .examples = "hdfs --daemon start journalnode",
};

const Subcommand kMiniClusterPage = {
    .name = "minicluster",
    .synopsis = "start|stop|status|kill [<daemon> ...] [<option> ...]",
    .help =
        "Run a cluster of real processes on loopback. Its daemons are named nn0, jn0, dn0 and so\n"
        "on; an action applies to those named, or to all. stop and kill (-9) keep the data.\n"
        "--dir <dir>           The cluster's directory; by default ./minicluster.\n"
        "--namenodes <n>       Of a new cluster: 1 by default, and at most 5.\n"
        "--datanodes <n>       Of a new cluster: 9 by default.\n"
        "--journalnodes <n>    Of a new cluster: 0, 1, 3 or 5; by default 3 for several "
        "NameNodes.\n"
        "--disks <n>           Of each DataNode of a new cluster: 1 by default.\n"
        "--set <key>=<value>   Goes into a new cluster's site files.",
    .examples =
        "eval \"$(hdfs minicluster start)\"\n"
        "hdfs minicluster kill dn0 dn1 dn2",
};

const Subcommand kFsckPage = {
    .name = "fsck",
    .synopsis = "<path> [<option> ...]",
    .help =
        "Check that the files at and below a path have all their blocks.\n"
        "-files                   A line for each file and directory.\n"
        "-blocks                  With -files, one for each block, which the next four add to.\n"
        "-locations               Its DataNodes and disks.\n"
        "-racks                   Its racks.\n"
        "-replicaDetails          The state of each replica.\n"
        "-upgradedomains          The upgrade domain of each DataNode.\n"
        "-openforwrite            Check open files too.\n"
        "-maintenance             Tell of DataNodes in maintenance.\n"
        "-list-corruptfileblocks  Only list the blocks that cannot be read, and their files.\n"
        "-blockId <blk_Id> ...    Only describe these blocks.\n"
        "-move                    Copy what is left of corrupt files to /lost+found.\n"
        "-delete                  Delete corrupt files; with -move, once they are copied.\n"
        "-replicate               Have badly placed blocks looked at now.\n"
        "--json                   Print the report as JSON.",
    .examples =
        "hdfs fsck /\n"
        "hdfs fsck /data/big.tar -files -blocks -locations\n"
        "hdfs fsck /data --json",
};

const Subcommand kDoctorPage = {
    .name = "doctor",
    .synopsis = "[--offline] [--json]",
    .help =
        "Check this host's site files and the running cluster, and say what to change. It changes\n"
        "nothing. Exits with 2 after an error, 1 after a warning, and otherwise 0.\n"
        "--offline  Leave the cluster alone.",
    .examples =
        "hdfs doctor\n"
        "hdfs --config /etc/hadoop/conf doctor --offline",
    .syntax = {.flags = "--offline --json", .max_operands = 0},
};

const Subcommand kGetConfPage = {
    .name = "getconf",
    .synopsis = "<question>",
    .help =
        "Answer one question from the site files. Its case does not matter.\n"
        "-confKey <key>       The key's value, or Weft's default for it.\n"
        "-namenodes           The NameNodes' hosts.\n"
        "-nnRpcAddresses      The NameNodes' hosts and ports.\n"
        "-journalNodes        The JournalNodes' hosts.\n"
        "-includeFile         The path in dfs.hosts.\n"
        "-excludeFile         The path in dfs.hosts.exclude.\n"
        "-secondaryNameNodes  An empty line, since Weft needs none.\n"
        "-backupNodes         The same.",
    .examples =
        "hdfs getconf -confKey dfs.blocksize\n"
        "hdfs getconf -namenodes",
    .syntax = {.flags = "-namenodes -nnRpcAddresses -journalNodes -includeFile -excludeFile "
                        "-secondaryNameNodes -backupNodes",
               .valued = "-confKey",
               .max_operands = 0},
};

const Subcommand kOivPage = {
    .name = "oiv",
    .synopsis = "-p Delimited -i <backup> [-o <file>] [-delimiter <text>] [-ec] [-sp] [-t <dir>]",
    .help =
        "Print a line for each file and directory in a backup that `hdfs dfsadmin -fetchImage`\n"
        "made, in Hadoop's columns. It needs no cluster.\n"
        "-p, --processor   Delimited is the only one.\n"
        "-i, --inputFile   The backup, or a directory whose newest backup is meant.\n"
        "-o, --outputFile  By default standard output.\n"
        "-delimiter        By default a tab.\n"
        "-ec               Add a column for the erasure-coding policy.\n"
        "-sp               Add one for the storage policy, which is always 0.\n"
        "-t, --temp        Where the backup is unpacked meanwhile; by default $TMPDIR or /var/tmp.",
    .examples = "hdfs oiv -p Delimited -i /backup/hdfs/fsimage_0000000000000001234 -o files.tsv",
    .syntax = {.flags = "-ec -sp",
               .valued = "-p --processor -i --inputFile -o --outputFile -delimiter -t --temp -m "
                         "--multiThread",
               .unsupported = "-addr -maxSize -step -format",
               .max_operands = 0},
};

}  // namespace weft::cli
